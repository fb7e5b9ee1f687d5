import { LiveEventReader } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { sourceOf } from "../query/callback-source.js";
import type { Queries } from "../query/queries.js";
import { onlyGlancesAt } from "../query/source/entry-use.js";
import type { World } from "../schema/api/world.js";
import { type Entity, NOBODY } from "../schema/entity.js";
import {
  checkNoRange,
  checkOneEntity,
  expected,
  LABEL,
  wantsDescendants,
} from "../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf, snapshotUses, type Used } from "../schema/system/uses.js";
import type { Resource } from "../schema/types.js";
import type { Indexes } from "../spatial/indexes.js";
import { accessorsOf } from "../store/accessors.js";
import { setDisabled } from "../store/disabling.js";
import { despawn } from "../store/structure.js";
import { tilemapOf } from "../store/tilemaps.js";
import { Accumulators } from "./accumulators.js";
import {
  componentEntry,
  dataEntry,
  eventEntry,
  relationEntry,
  type Spawner,
  spatialEntry,
  templateEntry,
} from "./entries.js";
import { Sequence, streamOf, type WorldRandom } from "./random.js";

export interface Context extends Record<string, unknown> {
  dt: number;
  tick: number;
  /** NaN in a body that is not run for one entity. */
  entity: number;
}

/** What the systems of one world are given. */
export interface Surroundings {
  readonly world: World;
  readonly storage: TrackedStorage;
  readonly queries: Queries;
  readonly indexes: Indexes;
  readonly random: WorldRandom;
}

/** A system's context in one world, and what that holds on to. */
export class SystemScope {
  /** The system's `uses`, as they were when it came to this world. */
  readonly uses: readonly [string, Used][];
  /** Those, and then the templates in their plain data. */
  readonly entries: readonly [string, Used][];
  readonly context: Context;
  readonly accumulators: Accumulators;
  /** The reader of a system that has `events`. */
  readonly events: LiveEventReader | undefined;
  /** Stands for an entity in the random numbers of a body that has none: its event's place in the run. */
  ordinal = 0;
  readonly #spawners = new Map<Packed, Spawner>();
  /** By their keys in `uses`, and that of `events` under one that `uses` cannot have. */
  readonly readers = new Map<string, LiveEventReader>();
  readonly #sequence = new Sequence();
  readonly #stream: number;
  /** The entity whose random numbers are being given, or -1. */
  #drawingFor = -1;

  constructor(
    readonly system: SystemInfo,
    readonly surroundings: Surroundings,
  ) {
    const { storage, world } = surroundings;
    this.uses = snapshotUses(system.uses, system[LABEL]);
    this.#stream = streamOf(system.name);
    const templates = this.uses.flatMap(([key, used]) =>
      (used.kind === "data" ? used.templates : []).map((parts): [string, Used] => [
        `${key}[…]`,
        { kind: "template", parts },
      ]),
    );
    this.entries = [...this.uses, ...templates];
    this.accumulators = new Accumulators(storage, system);
    for (const [, used] of this.entries) {
      const infos = used.kind === "template" ? used.parts.components : definitionsOf(used);
      for (const info of infos) storage.components.stateOf(info);
    }
    this.context = {
      // Numbers that are no small integers make V8 store these fields as doubles from the start.
      dt: Number.NaN,
      tick: 0,
      entity: Number.NaN,
      entities: undefined,
      world,
      query: undefined,
      random: (from?: unknown, to?: unknown) => {
        if (to !== undefined) checkNoRange(from, to);
        return this.#draw();
      },
      isAlive: (entity: Entity) => storage.entities.isAlive(entity),
      despawn(entity?: Entity | null, extra?: unknown, next?: unknown) {
        if (extra !== undefined) checkOneEntity("despawn", extra, next);
        if (Number.isNaN(entity))
          throw expected("despawn takes an entity, and only each and kernel are given one", entity);
        if (entity !== null && entity !== undefined) despawn(storage, entity);
      },
      enable: (entity: Entity, options?: unknown, next?: unknown) =>
        setDisabled(storage, entity, false, wantsDescendants("enable", options, next)),
      disable: (entity: Entity, options?: unknown, next?: unknown) =>
        setDisabled(storage, entity, true, wantsDescendants("disable", options, next)),
    };
    try {
      if (system.events !== undefined) this.events = this.#readerOf("query", system.events);
      for (const [key, used] of this.uses) {
        // Unread, a reader would keep its events, and an index would be captured for every script.
        if (system.kind === "kernel" && (used.kind === "reader" || used.kind === "spatial"))
          continue;
        Object.defineProperty(this.context, key, {
          enumerable: true,
          configurable: used.kind === "component",
          ...this.#property(key, used),
        });
      }
    } catch (thrown) {
      this.release();
      throw thrown;
    }
  }

  /** For code other than the body, whose source has shown how it reads. */
  lendContext(): void {
    for (const [key, used] of this.uses) {
      if (used.kind !== "component" || used.writable) continue;
      const value = componentEntry(this.surroundings.storage, used.info, "read");
      Object.defineProperty(this.context, key, { value });
    }
  }

  /** Readies the context for one run of a JavaScript body. */
  begin(dt: number, tick: number): void {
    this.context.dt = dt;
    this.context.tick = tick;
    this.#drawingFor = -1;
  }

  spawnerOf(template: Packed): Spawner {
    const spawner =
      this.#spawners.get(template) ?? templateEntry(this.surroundings.storage, template);
    this.#spawners.set(template, spawner);
    return spawner;
  }

  release(): void {
    for (const reader of this.readers.values()) reader.dispose();
  }

  #draw(): number {
    const entity = this.context.entity || this.ordinal;
    if (entity !== this.#drawingFor) {
      if (this.#drawingFor < 0)
        this.#sequence.startTick(this.#stream, this.surroundings.random.seed, this.context.tick);
      this.#sequence.startEntity(entity);
      this.#drawingFor = entity;
    }
    return this.#sequence.next();
  }

  #readOf(key: string, info: ComponentInfo): "read" | "glance" {
    const { kind, body, shape, events } = this.system;
    if (kind === "kernel" || kind === "parallel") return "read";
    const isIteration = kind !== "run";
    const context = events
      ? 1
      : isIteration
        ? shape.accesses.length + Number(kind === "chunks")
        : 0;
    return onlyGlancesAt({ source: sourceOf(body), context, isIteration }, key, info)
      ? "glance"
      : "read";
  }

  #readerOf(key: string, event: ComponentInfo): LiveEventReader {
    const reader = new LiveEventReader(this.surroundings.storage, event, true);
    this.readers.set(key, reader);
    return reader;
  }

  #property(key: string, used: Used): PropertyDescriptor {
    const { storage, world, indexes } = this.surroundings;
    switch (used.kind) {
      case "singleton":
        return { value: accessorsOf(storage.components.stateOf(used.info), used.writable)(NOBODY) };
      case "component":
        return {
          value: componentEntry(
            storage,
            used.info,
            used.writable ? "write" : this.#readOf(key, used.info),
          ),
        };
      case "relation":
        return { value: relationEntry(storage, used.info) };
      case "event":
        return { value: eventEntry(storage, used.info) };
      case "template":
        return { value: this.spawnerOf(used.parts) };
      case "tilemap":
        return { value: tilemapOf(storage.components.stateOf(used.info), used.writable) };
      case "accumulator":
        return { value: this.accumulators.add(key, used) };
      case "data":
        if (used.templates.length === 0) return { value: used.value };
        return { value: dataEntry(used.value, (template) => this.spawnerOf(template)) };
      case "spatial":
        return { value: spatialEntry(indexes.fromStart(used.index)) };
      case "reader": {
        const reader = this.#readerOf(key, used.info);
        return { value: { each: (visit: () => void) => reader.each(visit) } };
      }
      case "query":
        return { value: world.query(...used.terms) };
      case "resource":
        return { get: () => world.resource(used.info.definition as Resource) };
      default:
        return { value: used.value };
    }
  }
}
