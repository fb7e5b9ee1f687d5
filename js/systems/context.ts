import { LiveEventReader } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Queries } from "../query/queries.js";
import type { World } from "../schema/api/world.js";
import { type Entity, NOBODY } from "../schema/entity.js";
import { checkNoRange, checkOneEntity, expected, LABEL } from "../schema/errors/index.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf, snapshotUses, type Used } from "../schema/system/uses.js";
import type { Resource } from "../schema/types.js";
import type { Indexes } from "../spatial/indexes.js";
import { accessorsOf } from "../store/accessors.js";
import { despawn, setDisabled } from "../store/structure.js";
import {
  componentEntry,
  eventEntry,
  relationEntry,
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
  readonly context: Context;
  /** By their keys in `uses`. */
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
    for (const [, used] of this.uses) {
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
      enable: (entity: Entity) => setDisabled(storage, entity, false),
      disable: (entity: Entity) => setDisabled(storage, entity, true),
    };
    try {
      for (const [key, used] of this.uses) {
        // Unread, a reader would keep its events, and an index would be captured for every script.
        if (system.kind === "kernel" && (used.kind === "reader" || used.kind === "spatial"))
          continue;
        Object.defineProperty(this.context, key, {
          enumerable: true,
          ...this.#property(key, used),
        });
      }
    } catch (thrown) {
      this.release();
      throw thrown;
    }
  }

  /** Readies the context for one run of a JavaScript body. */
  begin(dt: number, tick: number): void {
    this.context.dt = dt;
    this.context.tick = tick;
    this.#drawingFor = -1;
  }

  release(): void {
    for (const reader of this.readers.values()) reader.dispose();
  }

  #draw(): number {
    const entity = this.context.entity || 0;
    if (entity !== this.#drawingFor) {
      if (this.#drawingFor < 0)
        this.#sequence.startTick(this.#stream, this.surroundings.random.seed, this.context.tick);
      this.#sequence.startEntity(entity);
      this.#drawingFor = entity;
    }
    return this.#sequence.next();
  }

  #property(key: string, used: Used): PropertyDescriptor {
    const { storage, world, indexes } = this.surroundings;
    switch (used.kind) {
      case "singleton":
        return { value: accessorsOf(storage.components.stateOf(used.info), used.writable)(NOBODY) };
      case "component":
        return { value: componentEntry(storage, used.info, used.writable) };
      case "relation":
        return { value: relationEntry(storage, used.info) };
      case "event":
        return { value: eventEntry(storage, used.info) };
      case "template":
        return { value: templateEntry(storage, used.parts, definitionsOf(used)) };
      case "spatial":
        return { value: spatialEntry(indexes.fromStart(used.index)) };
      case "reader": {
        const reader = new LiveEventReader(storage, used.info, true);
        this.readers.set(key, reader);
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
