export { toChromeTrace } from "./chrome.js";
export type { TraceRecorderOptions } from "./recorder.js";
export { TraceRecorder } from "./recorder.js";
export type { Span, SpanKind, TraceSink } from "./span.js";
export { trace } from "./trace.js";
