import type { World } from "../../index.js";
import { type Span, trace } from "../trace/index.js";

const KEPT_TICKS = 240;
/** Tracing stops when nobody has asked for this many milliseconds. */
const PATIENCE = 5000;

/** A tick and the frames after it, in milliseconds. */
interface Bar {
  /** Unlike the tick, it never goes back. */
  readonly serial: number;
  readonly tick: number;
  total: number;
  readonly systems: Map<string, number>;
}

/** The time of recent ticks, by system. The world is traced only while someone looks. */
export class Timings {
  readonly #bars: Bar[] = [];
  #serial = 0;
  #stop: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly world: World) {}

  after(serial: number) {
    this.#stop ??= trace(this.world, (spans) => this.#take(spans));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.stop(), PATIENCE);
    const bars = this.#bars.filter((bar) => bar.serial > serial);
    return bars.map((bar) => ({ ...bar, systems: [...bar.systems] }));
  }

  stop(): void {
    const stop = this.#stop;
    this.#stop = undefined;
    clearTimeout(this.#timer);
    // Stopping calls the world's other sinks too. Out of a timer, what they throw would be fatal.
    try {
      stop?.();
    } catch {}
  }

  #take(spans: readonly Span[]): void {
    let bar: Bar | undefined;
    // A system that another one runs is part of that one's time.
    let systemDepth = Infinity;
    for (const { kind, name, tick, thread, depth, duration } of spans) {
      if (thread !== "main" || depth > systemDepth) continue;
      systemDepth = kind === "system" ? depth : Infinity;
      if (kind === "tick")
        this.#bars.push({ serial: ++this.#serial, tick: tick + 1, total: 0, systems: new Map() });
      if (kind === "tick" || kind === "frame") {
        bar = this.#bars.at(-1);
        if (bar !== undefined) bar.total += duration;
      } else if (depth === 0) bar = undefined;
      else if (kind === "system") bar?.systems.set(name, (bar.systems.get(name) ?? 0) + duration);
    }
    this.#bars.splice(0, this.#bars.length - KEPT_TICKS);
  }
}
