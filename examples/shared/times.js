/** The median and the 99th percentile of a typed array. */
export function summarize(times) {
  const sorted = times.toSorted();
  const percentile = (percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1];
  return { median: percentile(50), p99: percentile(99) };
}
