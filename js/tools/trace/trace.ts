import { expected, isRecord, tryEach } from "../../schema/errors/index.js";
import { partsFor, partsOf, type World } from "../../world/world.js";
import { Collector } from "./collector.js";
import type { TraceSink } from "./span.js";

/** One world's sinks. While it has none, the engine has no tracer. */
class Tracing {
  readonly name = "colonnade/trace";
  /** Boxed, so that one sink can be given twice and stopped once. */
  readonly #outlets = new Set<{ readonly sink: TraceSink }>();
  #collector: Collector | undefined;

  constructor(private readonly world: World) {}

  install(): void {}

  add(sink: TraceSink): () => void {
    partsOf(this.world).storage.mirror.checkOpen();
    const outlet = { sink };
    this.#outlets.add(outlet);
    if (this.#collector === undefined) this.#switchTo(new Collector(this.world));
    return () => {
      if (!this.#outlets.has(outlet)) return;
      try {
        this.settle();
      } finally {
        this.#outlets.delete(outlet);
        if (this.#outlets.size === 0) this.#switchTo(undefined);
      }
    };
  }

  /** A sink that throws stops no other. */
  settle(): void {
    if (this.#collector === undefined) return;
    const [spans, dropped] = this.#collector.take();
    if (spans.length + dropped === 0) return;
    tryEach([...this.#outlets], ({ sink }) =>
      typeof sink === "function" ? sink(spans, dropped) : sink.write(spans, dropped),
    );
  }

  dispose(): void {
    this.settle();
  }

  #switchTo(collector: Collector | undefined): void {
    const { schedule, storage } = partsOf(this.world);
    storage.tracer = this.#collector = collector;
    schedule.restage();
  }
}

const tracings = new WeakMap<World, Tracing>();

/**
 * Tells the sink what the world does, after each step or update, and returns the way to stop.
 *
 * It changes no result. A sink is a function `(spans, dropped)`, or an object with such a `write`;
 * one that throws makes the step throw `PLUGIN_FAILED`. Kernels of one batch are traced as they
 * always run, together, and the batch's time is shared out by each one's measured work.
 */
export function trace(world: World, sink: TraceSink): () => void {
  partsFor("trace", world);
  if (typeof (isRecord(sink) ? sink.write : sink) !== "function")
    throw expected("a sink must be a function, or have write(spans) as a TraceRecorder does", sink);
  let tracing = tracings.get(world);
  if (tracing === undefined) {
    tracing = new Tracing(world);
    world.use(tracing);
    tracings.set(world, tracing);
  }
  return tracing.add(sink);
}
