/** The given percentiles of a typed array. */
export function percentiles(times, percents) {
  const sorted = times.toSorted();
  return percents.map((percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1]);
}

export function summarize(times) {
  const [median, p99] = percentiles(times, [50, 99]);
  return { median, p99 };
}
