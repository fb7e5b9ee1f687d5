import { expected, isRecord } from "../../schema/check.js";

const isSpan = (value: unknown) =>
  isRecord(value) && typeof value.start === "number" && typeof value.duration === "number";

export function checkSpans(spans: unknown): void {
  if (!Array.isArray(spans)) throw expected("expected a list, as recorder.spans() gives", spans);
  const at = spans.findIndex((span) => !isSpan(span));
  if (at >= 0) throw expected(`expected a span at index ${at}`, spans[at]);
}
