// What is read from worlds when a meter collects. Worlds come and go, and share their series.
import type { Attributes, BatchObservableResult, Meter, Observable } from "@opentelemetry/api";
import type { Replicator } from "../../net/replication/replicator.js";
import { isEcsError } from "../../schema/errors/index.js";
import type { World } from "../../world/world.js";

const LEVELS = {
  entities: ["{entity}", "Live entities"],
  memory: ["By", "The native memory of tables and entity slots"],
  peers: ["{peer}", "Open peers"],
};
const TOTALS = {
  dropped_time: ["s", "Time for which no tick ran, because the world had fallen behind"],
  sent_packets: ["{packet}", "Packets made for peers"],
  sent_bytes: ["By", "Bytes in the packets made for peers"],
};

type Name = keyof typeof LEVELS | keyof typeof TOTALS;
type Values = Map<Name, number>;

/** One world, and its totals when they were last added to its series. */
interface Source {
  readonly world: World;
  readonly net: Replicator | undefined;
  readonly counted: Values;
}

/** All worlds with one set of attributes. Its totals never fall, even when a world ends. */
interface Series {
  readonly attributes: Attributes;
  readonly sources: Set<Source>;
  readonly totals: Values;
}

function sentBy(net: Replicator | undefined): [Name, number][] {
  if (net === undefined) return [];
  try {
    const { packets, bytes } = net.stats();
    return [
      ["sent_packets", packets],
      ["sent_bytes", bytes],
    ];
  } catch (thrown) {
    // A disposed replicator has nothing more to add.
    if (isEcsError(thrown)) return [];
    throw thrown;
  }
}

const addTo = (values: Values, name: Name, amount: number) =>
  values.set(name, (values.get(name) ?? 0) + amount);

function count({ world, net, counted }: Source, { totals }: Series): void {
  for (const [name, total] of [["dropped_time", world.droppedTime] as const, ...sentBy(net)]) {
    addTo(totals, name, total - (counted.get(name) ?? 0));
    counted.set(name, total);
  }
}

export class Readings {
  static readonly #all = new WeakMap<Meter, Readings>();
  readonly #instruments = new Map<string, Observable>();
  readonly #series = new Map<string, Series>();

  private constructor(meter: Meter) {
    for (const [name, [unit, description]] of Object.entries({ ...LEVELS, ...TOTALS })) {
      const create = name in TOTALS ? "createObservableCounter" : "createObservableGauge";
      this.#instruments.set(name, meter[create](`colonnade.${name}`, { unit, description }));
    }
    const instruments = [...this.#instruments.values()];
    meter.addBatchObservableCallback((result) => this.#collect(result), instruments);
  }

  static of(meter: Meter): Readings {
    const readings = Readings.#all.get(meter) ?? new Readings(meter);
    Readings.#all.set(meter, readings);
    return readings;
  }

  /** Returns the way to take it out again. */
  add(attributes: Attributes, world: World, net: Replicator | undefined): () => void {
    const key = JSON.stringify(attributes, Object.keys(attributes).sort());
    const series = this.#series.get(key) ?? { attributes, sources: new Set(), totals: new Map() };
    const source = { world, net, counted: new Map() };
    this.#series.set(key, series);
    series.sources.add(source);
    return () => {
      if (series.sources.delete(source)) count(source, series);
    };
  }

  #collect(result: BatchObservableResult): void {
    for (const series of this.#series.values()) {
      const levels: Values = new Map([
        ["entities", 0],
        ["memory", 0],
      ]);
      for (const source of series.sources) {
        const { entities, bytes } = source.world.stats();
        count(source, series);
        addTo(levels, "entities", entities);
        addTo(levels, "memory", bytes);
        if (source.net !== undefined) addTo(levels, "peers", source.net.peers.length);
      }
      // An exporter would go on showing the peers of the last replicator.
      if (series.totals.has("sent_packets")) addTo(levels, "peers", 0);
      for (const [name, value] of [...levels, ...series.totals])
        result.observe(this.#instruments.get(name) as Observable, value, series.attributes);
    }
  }
}
