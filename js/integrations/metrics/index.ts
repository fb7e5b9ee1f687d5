import type { Attributes, Meter } from "@opentelemetry/api";
import { Replicator } from "../../net/replication/replicator.js";
import {
  checkOptions,
  expected,
  isDictionary,
  isRecord,
  tryEach,
} from "../../schema/errors/index.js";
import type { Span } from "../../tools/trace/span.js";
import { trace } from "../../tools/trace/trace.js";
import { World } from "../../world/world.js";
import { Readings } from "./readings.js";

export interface InstrumentOptions {
  world: World;
  /** Adds its peers, packets and bytes. */
  net?: Replicator;
  /** Put on every measurement. Worlds with equal attributes are added up. */
  attributes?: Attributes;
}

/** In seconds. OpenTelemetry's own would put every tick in one bucket. */
const BUCKETS = [
  1e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3, 0.016, 0.033, 0.05, 0.1, 0.25, 1,
];

function timesTo(meter: Meter, attributes: Attributes): (spans: readonly Span[]) => void {
  const advice = { explicitBucketBoundaries: BUCKETS };
  const histogram = (name: string, description: string) =>
    meter.createHistogram(`colonnade.${name}.duration`, { description, unit: "s", advice });
  const ticks = histogram("tick", "The time that a tick took");
  const systems = histogram("system", "The time that one run of a system took");
  return (spans) => {
    for (const { kind, name, duration } of spans) {
      if (kind === "tick") ticks.record(duration / 1000, attributes);
      else if (kind === "system") systems.record(duration / 1000, { ...attributes, system: name });
    }
  };
}

const endings = new WeakMap<World, Set<() => void>>();

/** A plugin hears of a world's end while its replicators can still be read. */
function endingsOf(world: World): Set<() => void> {
  const known = endings.get(world);
  if (known !== undefined) return known;
  const all = new Set<() => void>();
  world.use({ name: "colonnade/metrics", install() {}, dispose: () => tryEach(all, (it) => it()) });
  endings.set(world, all);
  return all;
}

/**
 * Reports a world, and perhaps its replicator, to an OpenTelemetry meter. Returns the way to stop.
 * Disposing of the world stops it too.
 */
export function instrument(meter: Meter, options: InstrumentOptions): () => void {
  if (!isRecord(meter) || typeof meter.createHistogram !== "function")
    throw expected('instrument takes a meter first, as metrics.getMeter("game") gives', meter);
  checkOptions(options, "instrument", ["world", "net", "attributes"]);
  const { world, net, attributes = {} } = options;
  if (!(world instanceof World)) throw expected("world must be a World", world);
  if (net !== undefined && !(net instanceof Replicator))
    throw expected("net must be a Replicator", net);
  if (!isDictionary(attributes)) throw expected("attributes must be an object", attributes);

  const labels = { ...attributes };
  const stopTracing = trace(world, timesTo(meter, labels));
  const stopReading = Readings.of(meter).add(labels, world, net);
  endingsOf(world).add(stopReading);
  return () => {
    endingsOf(world).delete(stopReading);
    stopReading();
    stopTracing();
  };
}
