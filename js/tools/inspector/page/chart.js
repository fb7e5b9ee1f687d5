import { byId, count, element, setText, showList, time } from "./dom.js";

const TICKS = 240;
const COLOURS = [
  "#6ea8fe",
  "#56d39b",
  "#f2c261",
  "#f58fb0",
  "#b69cff",
  "#5fd4e0",
  "#ff9f6b",
  "#b9d96b",
];
const GREY = "#566178";
const [LEFT, TOP] = [58, 8];

const canvas = byId("chart");
let bars = [];
/** The costliest systems have a colour each, and keep it while they stay among those. */
const colours = new Map();
let pointerX;

/** The newest bar is asked for again, since frames may have been added to it. */
export const lastSerial = () => Math.max(0, (bars.at(-1)?.serial ?? 0) - 1);

function ranked() {
  const systems = new Map();
  for (const [name, ms] of bars.flatMap((bar) => bar.systems)) {
    const { mean, worst } = systems.get(name) ?? { mean: 0, worst: 0 };
    systems.set(name, { name, mean: mean + ms / bars.length, worst: Math.max(worst, ms) });
  }
  return [...systems.values()].sort((a, b) => b.mean - a.mean);
}

function handOutColours(names) {
  for (const name of colours.keys()) if (!names.includes(name)) colours.delete(name);
  for (const name of names.filter((it) => !colours.has(it)))
    colours.set(
      name,
      COLOURS.find((colour) => ![...colours.values()].includes(colour)),
    );
}

function systemRow({ name }) {
  const swatch = element("span", { className: "swatch" });
  const [mean, worst] = [element("td"), element("td")];
  return {
    node: element("tr", {}, element("td", {}, swatch, name), mean, worst),
    update(system) {
      swatch.style.background = colours.get(name) ?? GREY;
      setText(mean, time(system.mean));
      setText(worst, time(system.worst));
    },
  };
}

/** A round number above nearly all ticks, so that one slow tick does not flatten the others. */
function ceiling() {
  const totals = bars.map(({ total }) => total).sort((a, b) => a - b);
  const high = Math.max(totals[Math.floor(totals.length * 0.97)] ?? 1, 0.004);
  const unit = 10 ** Math.floor(Math.log10(high));
  return unit * [1.2, 2, 4, 6, 8, 10].find((times) => times * unit >= high);
}

function summary(hovered) {
  if (hovered !== undefined) {
    const costliest = hovered.systems.toSorted((a, b) => b[1] - a[1]).slice(0, 3);
    const parts = costliest.map(([name, ms]) => ` · ${name} ${time(ms)}`).join("");
    return `tick ${count(hovered.tick)}: ${time(hovered.total)}${parts}`;
  }
  const totals = bars.map(({ total }) => total);
  const mean = totals.reduce((sum, total) => sum + total) / totals.length;
  return `mean ${time(mean)} · worst ${time(Math.max(...totals))} · last ${totals.length} ticks`;
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [top, floor] = [ceiling(), height - TOP];
  const yOf = (ms) => Math.round(floor - (Math.min(ms, top) / top) * (floor - TOP));
  Object.assign(pen, { font: "11px system-ui", textAlign: "right", textBaseline: "middle" });
  for (const ms of [0, 1, 2, 3, 4].map((quarter) => (top * quarter) / 4)) {
    pen.fillStyle = "#2a3242";
    pen.fillRect(LEFT, yOf(ms), width, 1);
    pen.fillStyle = "#8d99ae";
    pen.fillText(ms === 0 ? "0" : time(ms), LEFT - 8, yOf(ms));
  }
  const xOf = (at) => Math.round(width - ((bars.length - at) * (width - LEFT)) / TICKS);
  const hovered = bars.find((_, at) => pointerX >= xOf(at) && pointerX < xOf(at + 1));
  bars.forEach((bar, at) => {
    const paint = (colour, from, to) => {
      pen.fillStyle = colour;
      pen.fillRect(xOf(at), yOf(to), xOf(at + 1) - xOf(at), yOf(from) - yOf(to));
    };
    if (bar === hovered) paint("#ffffff33", 0, top);
    let sum = 0;
    for (const [name, ms] of bar.systems.filter(([name]) => colours.has(name))) {
      paint(colours.get(name), sum, sum + ms);
      sum += ms;
    }
    paint(GREY, sum, Math.max(sum, bar.total));
  });
  if (bars.length > 0) setText(byId("tick-summary"), summary(hovered));
}

export function showBars(newer) {
  const older = bars.filter(({ serial }) => newer.length === 0 || serial < newer[0].serial);
  bars = [...older, ...newer].slice(-TICKS);
  const systems = ranked();
  handOutColours(systems.slice(0, COLOURS.length).map(({ name }) => name));
  showList(byId("systems"), systems, ({ name }) => name, systemRow);
  draw();
}

export function forgetBars() {
  bars = [];
}

canvas.onpointermove = canvas.onpointerleave = ({ type, offsetX }) => {
  pointerX = type === "pointermove" ? offsetX : undefined;
  draw();
};
