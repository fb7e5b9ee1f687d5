// Results as Markdown.

const UNITS = {
  time: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB"] },
};

const digits = (value) => String(Number(value.toPrecision(3)));

function amount(value, measures) {
  const { step, names } = UNITS[measures];
  const magnitude = Math.floor(Math.log(Math.max(value, 1)) / Math.log(step));
  const power = Math.min(magnitude, names.length - 1);
  return `${digits(value / step ** power)} ${names[power]}`;
}

function figure({ failure, skipped, median, measures }) {
  if (failure) return `FAILED: ${failure}`;
  return skipped ? `skipped: ${skipped}` : amount(median, measures);
}

function comparison({ target, achieved }) {
  if (achieved === undefined || target.kind === "absolute") return "";
  return `${digits(achieved)}× the ${target.kind} of ${target.rival}`;
}

function aim({ target, measures, met }) {
  if (target?.limit === undefined) return "";
  const { kind, limit } = target;
  const bound = kind === "absolute" ? amount(limit, measures) : `${limit}×`;
  const verdict = met === undefined ? "not judged" : met ? "met" : "**MISSED**";
  return `${kind === "speed" ? "≥" : "≤"} ${bound}: ${verdict}`;
}

const COLUMNS = {
  Case: (row) => row.group ?? "",
  Library: (row) => row.label + (row.tolerance ? ` (checksum within ${row.tolerance})` : ""),
  Median: figure,
  Spread: ({ spread }) => (spread === undefined ? "" : `±${(spread * 100).toFixed(1)}%`),
  "Best peer ÷ this": ({ againstBestPeer: ratio }) => (ratio ? `${digits(ratio)}×` : ""),
  Ratio: comparison,
  Target: aim,
};

function table(rows) {
  const columns = Object.entries(COLUMNS)
    .map(([heading, cell]) => [heading, ...rows.map(cell)])
    .filter((cells) => cells.slice(1).some(Boolean))
    .map((cells) => {
      const width = Math.max(...cells.map((cell) => cell.length));
      return cells.map((cell) => cell.padEnd(width)).toSpliced(1, 0, "-".repeat(width));
    });
  return columns[0].map((_, line) => `| ${columns.map((cells) => cells[line]).join(" | ")} |`);
}

export function formatEnvironment({ cpu, cores, platform, runtime, versions, quick }) {
  const lines = [`${cpu}, ${cores} cores, ${platform}, ${runtime}.`, `${versions.join(", ")}.`];
  if (quick) lines.push("Quick run: sizes are far smaller than stated, and no target is judged.");
  return `${lines.join("\n")}\n`;
}

export function formatWorkload({ name, work }, rows) {
  return [`### \`${name}\``, "", work, "", ...table(rows), ""].join("\n");
}

export function formatSummary(results) {
  const named = (test) =>
    Object.entries(results).flatMap(([workload, rows]) =>
      rows.filter(test).map(({ group, label }) => {
        return `\`${workload}\`: ${group ? `${group}: ` : ""}${label}`;
      }),
    );
  const met = named((row) => row.met === true);
  const missed = named((row) => row.met === false).map((name) => `- MISSED ${name}`);
  const failed = named((row) => row.failure).map((name) => `- FAILED ${name}`);
  const totals = `Targets met: ${met.length}, missed: ${missed.length}. Failures: ${failed.length}.`;
  return ["### Summary", "", totals, "", ...missed, ...failed].join("\n").trimEnd();
}
