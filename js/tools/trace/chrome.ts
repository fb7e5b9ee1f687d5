import type { Span } from "./span.js";
import { checkSpans } from "./span.js";

/** Viewers nest slices by their times, so ends are rounded as starts are, to whole nanoseconds. */
const nanoseconds = (milliseconds: number) => Math.round(milliseconds * 1e6);

/** JSON in the Trace Event Format, which Perfetto and Chrome's tools open. */
export function toChromeTrace(spans: readonly Span[]): string {
  checkSpans(spans);
  const { pid } = process;
  const threads = new Map([["main", 1]]);
  const slices = spans.map(({ kind, name, tick, thread, start, duration, count }: Span) => {
    if (!threads.has(thread)) threads.set(thread, threads.size + 1);
    const [from, to] = [nanoseconds(start), nanoseconds(start + duration)];
    const extent = kind === "event" ? { ph: "i", s: "t" } : { ph: "X", dur: (to - from) / 1000 };
    const tid = threads.get(thread);
    return { name, cat: kind, ...extent, ts: from / 1000, pid, tid, args: { tick, count } };
  });
  const naming = (name: string, tid: number, given: string) => {
    return { name, cat: "__metadata", ph: "M", ts: 0, pid, tid, args: { name: given } };
  };
  const traceEvents = [
    naming("process_name", 1, "Colonnade"),
    ...Array.from(threads, ([thread, tid]) => naming("thread_name", tid, thread)),
    ...slices,
  ];
  return JSON.stringify({ traceEvents, displayTimeUnit: "ms" });
}
