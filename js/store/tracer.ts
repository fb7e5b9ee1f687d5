export type TracedKind = "tick" | "frame" | "system" | "flush" | "observer";

/** What the engine tells while it is traced. Times are those of `performance.now()`. */
export interface Tracer {
  /** Gives a mark for `end`. Without a kind it makes no span, but can end those inside it. */
  begin(kind: TracedKind | undefined, name: string, count?: number): number;
  /** Also ends what was begun since and left open, as by an error. */
  end(mark: number, count?: number): void;
  /** A phase lasts until the next one, or until the end of what holds it. */
  enterPhase(name: string): void;
  /** For a span whose times are known only afterwards. Without an end, it is left open. */
  system(name: string, start: number, end?: number): number;
  /** One thread's share of a system. */
  work(system: string, thread: string, start: number, duration: number): void;
  event(name: string): void;
}
