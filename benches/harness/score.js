// From samples to medians, ratios and verdicts.
import { FASTEST_PEER, PEERS } from "./entrants.js";

export function quantile(samples, fraction) {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

/** Adds statistics to one workload's results; with `judge`, also whether targets were met. */
export function score(results, { judge }) {
  const rows = results.map((result) => ({ ...result, ...summarize(result.samples) }));
  const measured = rows.filter((row) => row.median !== undefined);
  for (const row of measured) {
    const rivals = measured.filter(({ group }) => group === row.group);
    const [bestPeer] = rivals.filter(({ library }) => library in PEERS).sort(byMedian);
    if (bestPeer) row.againstBestPeer = bestPeer.median / row.median;
    if (!row.target) continue;

    const { kind, rival, limit } = row.target;
    const other = rival === FASTEST_PEER ? bestPeer : rivals.find(({ label }) => label === rival);
    if (kind === "absolute") row.achieved = row.median;
    else if (!other) continue;
    else row.achieved = kind === "speed" ? other.median / row.median : row.median / other.median;

    if (judge && limit !== undefined) {
      row.met = kind === "speed" ? row.achieved >= limit : row.achieved <= limit;
    }
  }
  return rows;
}

const byMedian = (a, b) => a.median - b.median;

function summarize(samples) {
  if (samples.length === 0) return {};
  const median = quantile(samples, 0.5);
  if (samples.length === 1) return { median };
  return { median, spread: (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2 / median };
}
