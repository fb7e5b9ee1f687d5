import { checkInteger, checkOptions } from "../../schema/errors/index.js";
import type { Span } from "./span.js";
import { checkSpans } from "./span.js";

export interface TraceRecorderOptions {
  /** The spans that it keeps. The default is 100,000. */
  capacity?: number;
}

const MAX_CAPACITY = 2 ** 24;

/** A sink that keeps the newest spans. */
export class TraceRecorder {
  readonly #capacity: number;
  #ring: Span[] = [];
  #written = 0;
  #missed = 0;

  constructor(options: TraceRecorderOptions = {}) {
    checkOptions(options, "new TraceRecorder", ["capacity"]);
    this.#capacity = checkInteger(options.capacity ?? 100_000, "capacity", 1, MAX_CAPACITY);
  }

  /** The spans that it never got, or no longer has. */
  get dropped(): number {
    return this.#missed + this.#written - this.#ring.length;
  }

  write(spans: readonly Span[], dropped = 0): void {
    checkSpans(spans);
    checkInteger(dropped, "dropped", 0, Number.MAX_SAFE_INTEGER);
    for (const span of spans) this.#ring[this.#written++ % this.#capacity] = span;
    this.#missed += dropped;
  }

  /** The oldest first. */
  spans(): Span[] {
    const oldest = this.#written % this.#capacity;
    return this.#ring.slice(oldest).concat(this.#ring.slice(0, oldest));
  }

  clear(): void {
    this.#ring = [];
    this.#written = this.#missed = 0;
  }
}
