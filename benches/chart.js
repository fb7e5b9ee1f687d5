// Draws the results of `npm run bench -- --json` as SVG: every speed that has a peer and a target.
//   node benches/chart.js node.json [deno.json] > docs/reference/benchmarks.svg
import { readFileSync } from "node:fs";

const [LEFT, RIGHT, TOP, ROW] = [340, 780, 78, 20];
const WIDTH = RIGHT + 60;
const TICKS = [0.1, 0.3, 1, 3, 10, 30, 100];
const COLOURS = { met: "#2f6fb3", missed: "#c2541c", ink: "#1f2328", rule: "#d8dde3" };

function rowsOf(file) {
  const { environment, results } = JSON.parse(readFileSync(file, "utf8"));
  const isRace = ({ target, met }) =>
    met !== undefined && target.kind === "speed" && !target.rival.startsWith("colonnade");
  const rows = Object.entries(results).flatMap(([workload, entrants]) =>
    entrants.filter(isRace).map((entrant) => {
      const details = [entrant.group, entrant.variant].filter(Boolean).join(", ");
      return { ...entrant, name: details ? `${workload}: ${details}` : workload };
    }),
  );
  return { runtime: environment.runtime, rows };
}

function xOf(ratio) {
  const [least, most] = [TICKS[0], TICKS.at(-1)];
  const share = Math.log(ratio / least) / Math.log(most / least);
  return Math.round(LEFT + (RIGHT - LEFT) * Math.min(1, Math.max(0, share)));
}

const escaped = (words) => words.replace(/[<&]/g, (it) => `&#${it.charCodeAt(0)};`);
const text = (x, y, anchor, words) =>
  `<text x="${x}" y="${y + 4}" text-anchor="${anchor}">${escaped(words)}</text>`;
const bar = (from, to, y, fill) =>
  `<rect x="${Math.min(from, to)}" y="${y - 6}" width="${Math.abs(to - from)}" height="12" fill="${fill}"/>`;
const line = (x, from, to, stroke, width = 1) =>
  `<path d="M${x} ${from}V${to}" stroke="${stroke}" stroke-width="${width}"/>`;
const targetMark = (x, y) => line(x, y - 8, y + 8, COLOURS.ink, 2);
const ring = (x, y) => `<circle cx="${x}" cy="${y}" r="3.5" fill="#fff" stroke="${COLOURS.ink}"/>`;

function draw(main, other) {
  const bottom = TOP + main.rows.length * ROW;
  const axis = TICKS.flatMap((ratio) => [
    line(xOf(ratio), TOP - 2, bottom, ratio === 1 ? COLOURS.ink : COLOURS.rule),
    text(xOf(ratio), TOP - 12, "middle", `${ratio}×`),
  ]);
  const rows = main.rows.flatMap(({ name, achieved, target, met }, at) => {
    const y = TOP + (at + 0.5) * ROW;
    const elsewhere = other?.rows.find((row) => row.name === name);
    return [
      text(LEFT - 10, y, "end", name),
      bar(xOf(1), xOf(achieved), y, met ? COLOURS.met : COLOURS.missed),
      targetMark(xOf(target.limit), y),
      elsewhere ? ring(xOf(elsewhere.achieved), y) : [],
      text(WIDTH - 14, y, "end", `${Number(achieved.toPrecision(2))}×`),
    ].flat();
  });
  const legend = [
    [bar(16, 36, 40, COLOURS.met), text(42, 40, "start", `${main.runtime}, target met`)],
    [bar(230, 250, 40, COLOURS.missed), text(256, 40, "start", "missed")],
    [targetMark(330, 40), text(338, 40, "start", "target")],
    other ? [ring(410, 40), text(420, 40, "start", other.runtime)] : [],
  ];
  const title = "Colonnade's speed over the peer's, on a logarithmic scale. Right of 1× is faster.";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 12}" font-family="sans-serif" font-size="12" fill="${COLOURS.ink}">`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 16, "start", title),
    ...legend.flat(),
    ...axis,
    ...rows,
    "</svg>",
  ].join("\n");
}

const files = process.argv.slice(2);
if (files.length === 1 || files.length === 2) console.log(draw(...files.map(rowsOf)));
else {
  console.error("usage: node benches/chart.js results.json [other-runtime.json] > chart.svg");
  process.exitCode = 2;
}
