import { expected, isRecord } from "../../schema/errors/index.js";
export type SpanKind =
  "tick" | "frame" | "phase" | "system" | "work" | "flush" | "observer" | "event";

/** Something that a world did, and when. */
export interface Span {
  readonly kind: SpanKind;
  /** For `"work"`, that of its system. */
  readonly name: string;
  /** The ticks that had finished when it began. */
  readonly tick: number;
  /** `"main"` or, for `"work"`, such as `"executor 1"` and `"worker 0"`. */
  readonly thread: string;
  /** The spans of the main thread that hold it. */
  readonly depth: number;
  /** In milliseconds, as `performance.now()` counts them. */
  readonly start: number;
  readonly duration: number;
  /** The changes that a flush applied, the calls of an observer, or the events sent. Otherwise 1. */
  readonly count: number;
}

type Write = (spans: readonly Span[], dropped: number) => void;

/** Gets the spans that have ended since its last call, as they began, and how many were left out. */
export type TraceSink = Write | { write: Write };

const isSpan = (value: unknown) =>
  isRecord(value) && typeof value.start === "number" && typeof value.duration === "number";

export function checkSpans(spans: unknown): void {
  if (!Array.isArray(spans)) throw expected("expected a list, as recorder.spans() gives", spans);
  const at = spans.findIndex((span) => !isSpan(span));
  if (at >= 0) throw expected(`expected a span at index ${at}`, spans[at]);
}
