import type { WorldCommands } from "../commands/types.js";
import { layout, natively } from "../native/addon.js";
import { changeMany, listAlive } from "../native/bulk.js";
import { type Store, storeOf } from "../native/store.js";
import { on } from "../observers/on.js";
import { type EventReader, emit, LiveEventReader } from "../query/events.js";
import { Shape } from "../query/shape.js";
import type { Query, Reader } from "../query/types.js";
import { systemInfoOf } from "../schedule/system.js";
import type { Explanation, System } from "../schedule/types.js";
import { refuseExtra } from "../schema/arity.js";
import type { Bytes } from "../schema/bytes.js";
import { expected } from "../schema/check.js";
import { CLAIM, type Claim } from "../schema/claim.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { type ComponentInfo, findInfo, infoOf, infoOfKind, Packed } from "../schema/info.js";
import { type SpatialIndex, SpatialInfo, spatialInfoOf } from "../schema/spatial.js";
import type { NoChange, Term } from "../schema/terms.js";
import type {
  AnySingleton,
  Definition,
  EventChannel,
  Patch,
  Resource,
  Schema,
  Template,
} from "../schema/types.js";
import type { RestoreOptions, SnapshotOptions } from "../snapshot/types.js";
import { liveIndex } from "../spatial/live-index.js";
import type { Spatial } from "../spatial/types.js";
import type { WorldOptions } from "./options.js";
import { Parts } from "./parts.js";
import type { Added, Dependency, Plugin } from "./plugin-types.js";
import { Plugins, pluginName } from "./plugins.js";
import { ScheduleCalls } from "./schedule-calls.js";
import { searchesOf } from "./searches.js";
import type { Space } from "./spaces.js";
import type { Observe, WorldStats } from "./types.js";
import { Builder, type EntityBuilder, type EntityWrapper, Wrapper } from "./wrappers.js";

/** @internal */
export let partsOf: (world: World) => Parts;

/** Entities, their components and the systems that run over them. Worlds share nothing. */
export class World extends ScheduleCalls {
  readonly #parts: Parts;
  #plugins: Plugins | undefined;
  #store: Store | undefined;

  static {
    partsOf = (world) => world.#parts;
  }

  constructor(options: WorldOptions = {}) {
    const parts = new Parts(options);
    super(parts.storage, parts.schedule);
    this.#parts = parts;
    parts.binder.world = this;
  }

  get store(): Store {
    this.#store ??= storeOf(this.#parts.storage.mirror);
    return this.#store;
  }

  get entityCount(): number {
    return this.#parts.storage.entities.count - this.#parts.spaces.count;
  }

  /** Installs a plugin, and returns this world typed with what that adds. */
  use<Adds>(plugin: Plugin<Adds, this>): this & Added<Adds> {
    this.#plugins ??= new Plugins(this, this.#parts.storage, this.#parts.schedule);
    this.#plugins.use(plugin);
    return this as this & Added<Adds>;
  }

  /** Whether a plugin of that name is installed. */
  hasPlugin(plugin: Dependency): boolean {
    const name = pluginName(plugin);
    return this.#plugins?.has(name) ?? false;
  }

  /** Makes definitions known before their first use. A template stands for those that it holds. */
  register(...definitions: (Definition | Template | SpatialIndex)[]): void {
    const infos = definitions.flatMap<ComponentInfo | SpatialInfo>((it) => {
      if (it instanceof Packed) return it.components;
      return it instanceof SpatialInfo ? it : infoOf(it);
    });
    for (const info of infos) {
      if (info instanceof SpatialInfo) liveIndex(this.#parts.storage, info).register();
      else this.#parts.storage.components.stateOf(info);
    }
  }

  /** The definitions that this world has met. */
  definitions(): Definition[] {
    const states = [...this.#parts.storage.components.byName.values()];
    return states
      .filter(({ info }) => !info.traits.hidden)
      .map(({ info }) => info.definition as Definition);
  }

  definition(name: string): Definition | undefined {
    if (typeof name !== "string") throw expected("expected a definition's name", name);
    const info = this.#parts.storage.components.byName.get(name)?.info;
    return info?.traits.hidden ? undefined : (info?.definition as Definition | undefined);
  }

  /** A builder for a new entity. */
  entity(): EntityBuilder;
  /** A chainable wrapper. */
  entity(entity: Entity): EntityWrapper;
  entity(...given: Entity[]): EntityBuilder | EntityWrapper {
    if (given.length === 0) return new Builder(this);
    this.#parts.storage.entities.isAliveHandle(given[0]);
    return new Wrapper(this, given[0]);
  }

  space(name: string): Space {
    return this.#parts.spaces.named(name);
  }

  /** The space that the entity was spawned in. A dead one has none. */
  spaceOf(entity: Entity): Space | null {
    return this.#parts.spaces.of(entity);
  }

  /** From 0 up to 1. It depends only on the seed, the tick, and the calls since that began. */
  random(): number;
  random(extra?: unknown, next?: unknown): number {
    if (typeof extra === "number" && typeof next === "number")
      refuseExtra("random", "scale its result, which is from 0 up to 1", extra);
    const { mirror } = this.#parts.storage;
    mirror.checkOpen();
    if (mirror.isRecording) this.#parts.timeline.recorder?.noteDraw();
    else mirror.checkUnsealed("a random number");
    return this.#parts.random.next(this.tick);
  }

  /** Changes from outside, which are applied in order at the start of the next tick. */
  get commands(): WorldCommands {
    return this.#parts.timeline.commands.face;
  }

  /** All of the simulation's state. Taking it changes nothing. */
  snapshot(options: SnapshotOptions = {}): Bytes {
    return this.#parts.timeline.travel.snapshot(options);
  }

  /** Replaces the simulation's state, or throws and changes nothing. */
  restore(bytes: Uint8Array | ArrayBuffer, options: RestoreOptions = {}): void {
    this.#parts.timeline.restore(bytes, options);
  }

  /** 64 bits of all simulation state, alike on any thread count, runtime and CPU. */
  hash(): bigint {
    return this.#parts.timeline.travel.saver.hash();
  }

  /** The resource must have been set. */
  resource<T>(resource: Resource<T>): T {
    const info = this.#resourceInfo(resource);
    if (this.#parts.resources.has(info)) return this.#parts.resources.get(info) as T;
    throw new EcsError(
      "MISSING_RESOURCE",
      `this world has no ${info.name}: call setResource first`,
    );
  }

  setResource<T>(resource: Resource<T>, value: NoInfer<T>): void {
    this.#parts.resources.set(this.#resourceInfo(resource), value);
  }

  hasResource(resource: Resource): boolean {
    return this.#parts.resources.has(this.#resourceInfo(resource));
  }

  removeResource(resource: Resource): void {
    this.#parts.resources.delete(this.#resourceInfo(resource));
  }

  /** The same terms give the same query. */
  query<const Terms extends readonly NoChange<Term>[]>(...terms: Terms): Query<Terms> {
    return this.#parts.queries.of(new Shape(terms)) as unknown as Query<Terms>;
  }

  /** Current outside systems; inside one, as of its start. */
  spatial<Dimensions extends 2 | 3>(index: SpatialIndex<Dimensions>): Spatial<Dimensions>;
  spatial(index: SpatialIndex): unknown {
    return searchesOf(this.#parts, spatialInfoOf(index));
  }

  /** A new position among a channel's events. Dispose of it when it is no longer read. */
  reader<S extends Schema>(event: EventChannel<S>): EventReader<S>;
  /** A new query that can have `added`, `changed` and `removed`. Dispose of it likewise. */
  reader<const Terms extends readonly Term[]>(...terms: Terms): Reader<Terms>;
  reader(...terms: unknown[]): unknown {
    const info = terms.length === 1 ? findInfo(terms[0]) : undefined;
    if (info?.kind === "event") return new LiveEventReader(this.#parts.storage, info);
    return this.#parts.queries.reader(new Shape(terms));
  }

  emit<S extends Schema>(event: EventChannel<S>, values?: Patch<NoInfer<S>>): void;
  emit(event: unknown, values?: unknown, extra?: unknown, next?: unknown): void {
    if (Object(extra) === extra) refuseExtra("emit", "call it for each event", extra, next);
    emit(this.#parts.storage, infoOfKind("event", event).bundle(values));
  }

  /** Observes changes, and returns the way to stop. */
  readonly on: Observe = (...given: unknown[]) => {
    const [event, subject, observer, options] = given as never[];
    const { binder, observers, storage } = this.#parts;
    return on(storage, observers, event, subject, binder.strictness.exempt(observer), options);
  };

  /** Compares watched values and tells their observers: now or, during a walk, at its end. */
  flush(): void {
    const { comparison, mirror, walks } = this.#parts.storage;
    walks.defer(() => (mirror.isRecording ? this.#parts.timeline.compare() : comparison.flush()));
  }

  /** Despawns every entity and resets singletons. All else stays, and so does the memory. */
  clear(): void;
  clear(extra?: unknown): void {
    if (findInfo(extra)) refuseExtra("clear", "use despawnMany or removeMany with a query", extra);
    const { storage } = this.#parts;
    storage.walks.refuseDuringWalk("clear");
    for (const { info } of storage.components.byName.values()) {
      if (info.kind === "singleton") this.replace(info.definition as AnySingleton);
    }
    changeMany(storage, layout.opDespawn, listAlive(storage), []);
  }

  /** Gives back the memory of empty tables, spare rows and pooled objects. */
  compact(): void {
    const { components, mirror, walks } = this.#parts.storage;
    walks.refuseDuringWalk("compact");
    mirror.compact();
    for (const { objects } of components.withObjects) objects?.emptyPool();
  }

  stats(): WorldStats {
    const { storage, queries, schedule } = this.#parts;
    const { mirror } = storage;
    mirror.sync();
    return {
      entities: this.entityCount,
      tables: mirror.tableCount,
      definitions: this.definitions().length,
      queries: queries.size,
      systems: schedule.roster.size,
      bytes: natively(() => mirror.native.usedBytes()),
      viewsComputed: natively(() => mirror.native.viewsComputed()),
    };
  }

  /** Stops the world, removes its systems and frees its memory, once no walk or step is under way. */
  dispose(): void {
    const { storage, schedule } = this.#parts;
    storage.walks.whenIdle(() => {
      try {
        schedule.dispose();
      } finally {
        try {
          this.#plugins?.dispose();
        } finally {
          this.#parts.dispose();
        }
      }
    });
  }

  /** @internal */
  [CLAIM](entity: Entity): Claim {
    return this.#parts.timeline.travel.lineage.claim(entity);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #resourceInfo(resource: Resource): ComponentInfo {
    const { components, mirror } = this.#parts.storage;
    mirror.checkOpen();
    return components.stateOf(infoOfKind("resource", resource)).info;
  }
}

/** @internal */
export function partsFor(call: string, world: World): Parts {
  if (!(world instanceof World)) throw expected(`${call} takes a world first`, world);
  return partsOf(world);
}

/** Tells whether a system was vectorised, and if not, why. */
export function explain(world: World, system: System): Explanation {
  return partsFor("explain", world).schedule.roster.explain(systemInfoOf(system));
}
