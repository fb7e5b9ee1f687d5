/// <reference lib="esnext.disposable" preserve="true" />
// What a `World` and a `Replica` have in common. These are only types.
import type { Entity, EntityArray } from "../entity.js";
import type { NumberArray } from "../fields/codec.js";
import type { FieldType } from "../fields/types.js";
import type { phantom } from "../phantom.js";
import type { AccessorsOf, FilterLike, NoChange, Term } from "../terms.js";
import type {
  AccessorOf,
  ANY,
  AnyComponent,
  AnyObjectComponent,
  AnyRelation,
  AnySingleton,
  Carried,
  EventChannel,
  Field,
  Pair,
  ReadonlyAccessorOf,
  Schema,
  SchemaOf,
  Tilemap,
  ValueOf,
  Values,
  WithFields,
} from "../types.js";

/** What `get` and `set` take after an entity. */
export type Readable = Field | AnyComponent | Pair | AnyObjectComponent;
/** What they take in place of an entity and a component. */
export type OfSingleton = AnySingleton | Field<FieldType, "singleton">;

export type Read<What> =
  What extends Field<infer Type, unknown>
    ? ValueOf<Type>
    : What extends WithFields
      ? Values<SchemaOf<What>>
      : What extends AnyObjectComponent
        ? What[typeof phantom]["value"]
        : never;

export type Out<What> = What extends WithFields ? Partial<Values<SchemaOf<What>>> : never;

/** What every query offers, whatever its terms. `for…of` goes through a copy and is not an iteration. */
export interface AnyQuery extends Iterable<Entity> {
  readonly count: number;
  /** The entity that an iteration would visit first. */
  readonly first: Entity | null;
  /** A copy, in the order of an iteration. */
  entities(): EntityArray;
  has(entity: Entity): boolean;
}

/** A query of a world or a replica. */
export interface ReadonlyQuery<Terms extends readonly Term[] = []> extends AnyQuery {
  /** What the callback gets is valid until it returns. */
  each(visit: (...parameters: [...AccessorsOf<Terms>, entity: Entity]) => void): void;
  and<const More extends readonly NoChange<Term>[]>(
    ...terms: More
  ): ReadonlyQuery<[...Terms, ...More]>;
  not(...terms: NoChange<FilterLike>[]): ReadonlyQuery<Terms>;
  or(...terms: NoChange<FilterLike>[]): ReadonlyQuery<Terms>;
  includeDisabled(): ReadonlyQuery<Terms>;
  sortBy(field: Field, order?: "asc" | "desc"): ReadonlyQuery<Terms>;
  hierarchy(relation: AnyRelation, maxDepth?: number): ReadonlyQuery<Terms>;
}

/** Sees each event that is sent after it was made, once. */
export interface EventReader<S extends Schema = Schema> extends Disposable {
  /** The events that wait. */
  readonly count: number;
  /** Gives a plain copy of each. It is not an iteration. What is sent meanwhile waits for the next call. */
  each(visit: (event: Values<S>) => void): void;
  dispose(): void;
}

/** Why an entity stops matching in a replica: it died, left the view, or is there and has changed. */
export type ExitReason = "despawned" | "left" | "changed";

type Stop = () => void;
type OfOne = { entity?: Entity };
type Presence = "add" | "remove" | "change";

/** Each form returns the way to stop observing. Only a replica gives reasons. */
export interface ReaderObservable {
  /** An observer of a relation also gets the pair's target. */
  on(
    event: Presence,
    relation: AnyRelation | Pair,
    observer: (entity: Entity, target: Entity) => void,
    options?: OfOne,
  ): Stop;
  on(
    event: Presence,
    any: typeof ANY,
    observer: (entity: Entity, definition: Carried, target?: Entity) => void,
    options?: OfOne,
  ): Stop;
  on(
    event: Presence,
    definition: Carried | Pair | typeof ANY,
    observer: (entity: Entity) => void,
    options?: OfOne,
  ): Stop;
  on(event: "change", singleton: AnySingleton | Tilemap, observer: () => void): Stop;
  /** With `existing`, `"enter"` fires now for what matches, and `"exit"` when it is stopped. */
  on<Terms extends readonly Term[]>(
    event: "enter" | "exit",
    query: ReadonlyQuery<Terms>,
    observer: (entity: Entity, reason?: ExitReason) => void,
    options?: { existing?: boolean },
  ): Stop;
  on(
    event: "despawn",
    entity: Entity,
    observer: (entity: Entity, reason?: ExitReason) => void,
  ): Stop;
  /** After all state was replaced. A world has then dropped the observers tied to entities. */
  on(event: "restore", observer: () => void): Stop;
}

/** A tilemap's cells. Coordinates are floored. */
export interface ReadonlyTilemap<Data extends NumberArray = NumberArray> {
  readonly width: number;
  readonly height: number;
  /** Beyond the edge, and for NaN, it gives the tilemap's `outside`. */
  get(x: number, y: number): number;
  /** The cells themselves, by rows. */
  readonly data: Data;
}

/** For code that only reads, and serves a server's `World` and a client's `Replica` alike. */
export interface WorldReader {
  /** The ticks that have finished. */
  readonly tick: number;
  readonly entityCount: number;
  isAlive(entity: Entity | null): boolean;
  has(entity: Entity | null, definition: Carried | Pair): boolean;
  /** One value, or a plain copy (into `out`, if that is given). It must be there. */
  get<What extends Readable>(entity: Entity, what: What, out?: Out<What>): Read<What>;
  get<What extends OfSingleton>(singleton: What, out?: Out<What>): Read<What>;
  /** As `get`, but `undefined` if the entity is `null`, is dead or lacks it. */
  tryGet<What extends Readable>(
    entity: Entity | null,
    what: What,
    out?: Out<What>,
  ): Read<What> | undefined;
  query<const Terms extends readonly NoChange<Term>[]>(...terms: Terms): ReadonlyQuery<Terms>;
  singleton<S extends AnySingleton>(singleton: S): ReadonlyAccessorOf<S> | AccessorOf<S>;
  tilemap<Data extends NumberArray>(tilemap: Tilemap<Data>): ReadonlyTilemap<Data>;
  target(entity: Entity, relation: AnyRelation): Entity | null;
  targets(entity: Entity, relation: AnyRelation): EntityArray;
  sources(target: Entity, relation: AnyRelation): EntityArray;
  reader<S extends Schema>(event: EventChannel<S>): EventReader<S>;
  readonly on: ReaderObservable["on"];
}
