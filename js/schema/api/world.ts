// `World`, and the types that both name it and are named by it.

import type { Bytes } from "../bytes.js";
import type { EntityArray } from "../entity.js";
import type { SpatialIndex } from "../spatial.js";
import type { Change, NoChange, Removed, Term } from "../terms.js";
import type { Definition, EventChannel, Patch, Schema, Template } from "../types.js";
import type { BackendSystem, Chunk } from "./backend.js";
import type { WorldCommands } from "./commands.js";
import type { EntityCalls, EntityList, RelationCalls, ValueCalls } from "./entities.js";
import type { ExportedEntities } from "./exported.js";
import type { Observe, Query, Reader, Walkable } from "./query.js";
import type { EventReader, WorldReader } from "./reader.js";
import type {
  BaseContext,
  OneOrMany,
  Phase,
  PhaseOptions,
  StartOptions,
  System,
  SystemSet,
} from "./schedule.js";
import type { Spatial } from "./spatial.js";
import type { Store } from "./store.js";
import type { RestoreOptions, SnapshotOptions } from "./timeline.js";

/** Entities, their components and the systems that run over them. Worlds share nothing. */
export interface World extends EntityCalls, RelationCalls, ValueCalls, Pick<WorldReader, "tick"> {
  readonly store: Store;
  readonly schedule: WorldSchedule;
  /** Changes from outside, which are applied in order at the start of the next tick. */
  readonly commands: WorldCommands;
  /** Ticks a second. */
  readonly tickRate: number;
  /** How far time has gone towards the next tick, from 0 up to 1. */
  readonly alpha: number;
  /** The seconds for which no tick ran, because of `maxCatchUp`. */
  readonly droppedTime: number;
  /** Whether it has been started, and not stopped since. */
  readonly isRunning: boolean;
  /**
   * Observes changes, and returns the way to stop.
   *
   * Observers fire in the order of registration, before the call or iteration that caused them
   * returns. Their own structural changes are queued, and applied as the next round. If one throws,
   * all else finishes, and then the call throws `OBSERVER_FAILED`.
   *
   * With a relation, the observer also gets the target, and with `ANY` the definition. `{ entity }`
   * ties it to one entity, and it ends with that; one of a pair ends with the target. With `{
   * existing: true }`, `"enter"` fires at once for what matches, and `"exit"` when it is stopped.
   *
   * An observed component is changed one entity at a time, and so is every despawn while any
   * observer but `"change"` exists.
   */
  readonly on: Observe;
  /**
   * The same terms give the same query.
   *
   * Tables are visited in the order of their components' sorted names. Within one, a new row goes
   * last, and the last row fills the place of one that leaves. With sparse, relation or ordering
   * terms it keeps a list of rows, which `count` and `first` need too, so do not ask for those
   * between one structural change and the next.
   */
  query<const Terms extends readonly NoChange<Term>[]>(...terms: Terms): Query<Terms>;
  /** A new position among a channel's events. Dispose of it when it is no longer read. */
  reader<S extends Schema>(event: EventChannel<S>): EventReader<S>;
  /** A new query that can have `added`, `changed` and `removed`. Dispose of it likewise. */
  reader<const Terms extends readonly Term[]>(...terms: Terms): Reader<Terms>;
  /** Sends at once, also during an iteration. */
  emit<S extends Schema>(event: EventChannel<S>, values?: Patch<NoInfer<S>>): void;
  /** Compares watched values and tells their observers: now or, during an iteration, at its end. */
  flush(): void;
  /**
   * Current outside systems; inside one, as of its start.
   *
   * An index that no added system `uses`, and that was not registered, is as of that run's first
   * search instead. An index copies the positions again whenever they may have been written, so
   * outside systems do not search from a loop that writes them.
   */
  spatial<Dimensions extends 2 | 3>(index: SpatialIndex<Dimensions>): Spatial<Dimensions>;
  /** From 0 up to 1. It depends only on the seed, the tick, and the calls since that began. */
  random(): number;
  /** Compiles their kernels. Adds all of them, or none. They run from the next tick or frame on. */
  addSystems(...systems: System[]): void;
  /** A tick under way finishes with the systems that it began with. */
  removeSystems(...systems: System[]): void;
  /**
   * Puts it in the place of the system of its name, with the changes and events that wait for that.
   *
   * A definition's shape is its kind, its fields with their types and defaults, and every option
   * that is no function. A world keeps the factory, `save`, `load` and `migrate` of the one that it
   * met first. A log holds no code, so a replay differs from the tick at which a system was
   * changed.
   */
  replaceSystem(next: System): void;
  /** Runs one system, added or not and whatever its conditions, and counts no tick. */
  runSystem(system: System, dt?: number): void;
  /** Runs the startup systems that have not run, one tick and one frame. */
  step(): void;
  /**
   * Lets `dt` seconds pass: runs the ticks that are due, at most `maxCatchUp`, then a frame.
   *
   * Time that is left over is kept. A sum within a millionth of a tick counts as a whole one.
   */
  update(dt: number): void;
  /**
   * Keeps updating the world in real time, until `stop` or `dispose`.
   *
   * It keeps the process alive. A late timer delays one tick and shifts no later one. Timers count
   * whole milliseconds, so above about 1,000 ticks a second several run at each wake.
   */
  start(options?: StartOptions): void;
  /** An update that is under way finishes. If it was running, gives the options for `start` to resume. */
  stop(): StartOptions | undefined;
  /**
   * All of the simulation's state. Taking it changes nothing.
   *
   * That is entities and their order, the handles to come, components, pairs, singletons, tilemaps,
   * saved objects, the tick, the seed, what waits for each system's readers, which startup systems
   * have run, and the commands that ticks have given. Iterations and observers cannot call it.
   */
  snapshot(options?: SnapshotOptions): Bytes;
  /**
   * Replaces the simulation's state, or throws and changes nothing.
   *
   * What waits for a system is handed over by its name. Readers outside systems start anew.
   * Accessors of entities go stale; cursors and queries go on. A field may change its type if every
   * stored value survives, and a component may change its storage.
   *
   * Transient components are removed, and their observers are told first. Observers that are tied
   * to an entity end, unless this world took the snapshot and the entity lives through it. What
   * observers change in answer is discarded.
   */
  restore(bytes: Uint8Array | ArrayBuffer, options?: RestoreOptions): void;
  /** These entities and their descendants, as data for JSON. Links to other entities are left out. */
  exportEntities(entities: EntityList): ExportedEntities;
  /** Spawns all that `data` has, or throws and spawns none. Returns those that the export was given. */
  importEntities(data: unknown, options?: RestoreOptions): EntityArray;
  /**
   * 64 bits of all simulation state, alike on any thread count, runtime and CPU.
   *
   * It leaves out waiting commands, and what waits for systems outside `fixed`. It is XXH3: good
   * for noticing a divergence, and no defence against forgery.
   */
  hash(): bigint;
  /** Installs a plugin, and returns this world typed with what that adds. */
  use<Adds>(plugin: Plugin<Adds, this>): this & Added<Adds>;
  /** Whether a plugin of that name is installed. */
  hasPlugin(plugin: Dependency): boolean;
  /** Makes definitions known before their first use. A template stands for those that it holds. */
  register(...definitions: (Definition | Template | SpatialIndex)[]): void;
  /** The definitions that this world has met. */
  definitions(): Definition[];
  /** The one of that name that this world has met. */
  definition(name: string): Definition | undefined;
  /** Despawns every entity and resets singletons and tilemaps. All else stays, and so does the memory. */
  clear(): void;
  /** Gives back the memory of empty tables, spare rows and pooled objects. */
  compact(): void;
  /** Counts of what it holds. */
  stats(): WorldStats;
  /** Stops the world, removes its systems and frees its memory, once no iteration or step is under way. */
  dispose(): void;
  [Symbol.dispose](): void;
}

/** What `world.stats()` gives. */
export interface WorldStats {
  entities: number;
  tables: number;
  definitions: number;
  queries: number;
  systems: number;
  /** The native memory of tables and entity slots, spare room included. */
  bytes: number;
  /** How often a query's rows have had to be picked or put in order. */
  viewsComputed: number;
}

export type RunCondition = (world: World) => boolean;

export type SetOptions = {
  /** Systems, sets or their names. */
  before?: OneOrMany<System | SystemSet | string>;
  after?: OneOrMany<System | SystemSet | string>;
  /** All of them must hold. */
  runIf?: OneOrMany<RunCondition>;
};

/** A world's phases and sets. */
export interface WorldSchedule {
  addPhase(name: string, options?: PhaseOptions): void;
  /** Runs one phase now, and counts no tick. The default `dt` is a tick's. */
  runPhase(name: Phase, dt?: number): void;
  /** An option that is given replaces its earlier value. The others stay. */
  configureSet(set: SystemSet, options: SetOptions): void;
  /** Lets it run the systems that it chooses, from the next tick or frame on. Returns the way to detach it. */
  attachBackend(backend: Backend): () => void;
}

export interface ScriptContext<Terms extends readonly Term[]> extends BaseContext {
  readonly world: World;
  /** With change terms, it is the system's own reader. */
  readonly query: [Extract<Terms[number], Change | Removed>] extends [never]
    ? Query<Terms>
    : Walkable<Terms>;
}

/** What a backend can do during one run of a system. */
export interface BackendRun {
  /** The system's own, with `dt`, `tick` and its `uses`. */
  readonly context: ScriptContext<[]>;
  /** An iteration over all the query's tables at once. Change detection sees what it writes. */
  walk(visit: (chunks: readonly Chunk[]) => void): void;
  /** Runs the body as if there were no backend. */
  runDefault(): void;
  /** Adds a thread's work to the trace, if there is one. Times are those of `performance.now()`. */
  traceWork(thread: string, start: number, duration: number): void;
  /** For an iteration that left rows half written, or a thread that may still write: the world steps no more. */
  halt(reason: string, cause?: unknown): never;
}

/** A backend's way to run one system in one world. */
export interface BackendBody {
  run(run: BackendRun): void;
  /** Called when the system leaves the world. */
  release?(): void;
}

/**
 * Runs systems its own way, as workers do. The newest backend is asked first. A system that it
 * takes keeps its place and its conditions, and what its `run` throws is that system's failure.
 */
export interface Backend {
  /** Unique in a world. */
  readonly name: string;
  /** Asked once about each system, before it next runs. Nothing leaves it to earlier backends. */
  prepare(system: BackendSystem): BackendBody | undefined;
}

/** What `install` returned, as members of a world. */
export type Added<Adds> = Adds extends object ? Adds : unknown;

/**
 * `Adds` is what it gives a world, and `Host` the world that it needs.
 *
 * One plugin serves any number of worlds, so keep a world's state in what `install` returns.
 * `settle` runs oldest first, and may change the world but not step it. `dispose` runs newest
 * first. What either throws is `PLUGIN_FAILED`, after the other plugins' hooks have run.
 */
export interface Plugin<Adds = void, Host = World> {
  /** Unique in a world. */
  readonly name: string;
  /** The plugins, or their names, that must be installed first. */
  readonly dependencies?: readonly Dependency[];
  /** Each property of the object that it returns becomes a member of the world. */
  readonly install: (world: Host) => Adds;
  /** Runs after each `step` or `update`, also one that failed, when all has been applied. */
  readonly settle?: (world: Host & Added<NoInfer<Adds>>) => void;
  /** Runs when the world is disposed, while its data can still be read. */
  readonly dispose?: (world: Host & Added<NoInfer<Adds>>) => void;
}

export type Dependency =
  string | { readonly name: string; readonly install: (world: never) => unknown };
