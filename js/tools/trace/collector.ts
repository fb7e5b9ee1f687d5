import type { TracedKind, Tracer } from "../../store/listeners.js";
import type { Span, SpanKind } from "./span.js";

type Draft = { -readonly [Key in keyof Span]: Span[Key] };

/** Spans that can come once an entity get only a part, so that they crowd out no system. */
const MAX_SPANS = 32_768;
const MAX_DETAILS = 16_384;
const MAIN = "main";

/** Keeps spans until a step is over, since a sink must not run in the middle of the engine. */
export class Collector implements Tracer {
  #spans: Draft[] = [];
  #details = 0;
  #dropped = 0;
  /** Outermost first. A mark without a span is undefined. */
  readonly #open: (Draft | undefined)[] = [];
  #depth = 0;
  /** What the innermost open span has sent so far, by name. */
  readonly #events = new Map<string, Draft>();

  constructor(private readonly clock: { readonly tick: number }) {}

  begin(kind: TracedKind | "phase" | undefined, name: string, count = 1): number {
    return this.#push(kind && this.#add(kind, name, performance.now(), count));
  }

  end(mark: number, count?: number): void {
    const span = this.#open[mark];
    if (span !== undefined && count !== undefined) span.count = count;
    this.#closeFrom(mark, performance.now());
  }

  enterPhase(name: string): void {
    const innermost = this.#open.at(-1);
    if (innermost?.kind === "phase") {
      if (innermost.name === name) return;
      this.end(this.#open.length - 1);
    }
    this.begin("phase", name);
  }

  system(name: string, start: number): number {
    return this.#push(this.#add("system", name, start, 1));
  }

  endAt(mark: number, time: number): void {
    this.#closeFrom(mark, time);
  }

  work(system: string, thread: string, start: number, duration: number): void {
    const span = this.#add("work", system, start, 1);
    span.thread = thread;
    span.depth = 0;
    span.duration = duration;
  }

  event(name: string, count: number, time?: number): void {
    const known = this.#events.get(name);
    if (known === undefined)
      this.#events.set(name, this.#add("event", name, time ?? performance.now(), count));
    else known.count += count;
  }

  /** Hands over what has ended. What is still open stays for the next call. */
  take(): [spans: Span[], dropped: number] {
    const open = new Set(this.#open);
    const taken: [Span[], number] = [this.#spans.filter((it) => !open.has(it)), this.#dropped];
    this.#spans = this.#spans.filter((it) => open.has(it));
    this.#details = this.#dropped = 0;
    this.#forgetEvents();
    return taken;
  }

  #add(kind: SpanKind, name: string, start: number, count: number): Draft {
    const { tick } = this.clock;
    const span = { kind, name, tick, thread: MAIN, depth: this.#depth, start, duration: 0, count };
    const isDetail = kind === "flush" || kind === "observer" || kind === "event";
    const fits = this.#spans.length < MAX_SPANS && !(isDetail && this.#details++ >= MAX_DETAILS);
    if (fits) this.#spans.push(span);
    else this.#dropped++;
    return span;
  }

  #push(span: Draft | undefined): number {
    if (span !== undefined) this.#depth++;
    this.#forgetEvents();
    return this.#open.push(span) - 1;
  }

  #closeFrom(mark: number, end: number): void {
    while (this.#open.length > mark) {
      const span = this.#open.pop();
      if (span === undefined) continue;
      span.duration = end - span.start;
      this.#depth--;
    }
    this.#forgetEvents();
  }

  /** Clearing allocates, even an empty map. */
  #forgetEvents(): void {
    if (this.#events.size > 0) this.#events.clear();
  }
}
