import type { ComponentEvent } from "../observers/observer.js";
import type { Query } from "../query/types.js";
import type { Entity } from "../schema/entity.js";
import type { FieldType, Input } from "../schema/fields/types.js";
import type { Read } from "../schema/reader.js";
import type { Term } from "../schema/terms.js";
import type {
  ANY,
  AnyRelation,
  AnySingleton,
  Carried,
  Field,
  Pair,
  Patch,
  SchemaOf,
  WithFields,
} from "../schema/types.js";

/** An array, an `EntityArray`, a query, or any other iterable of entities. */
export type EntityList = Iterable<Entity> | Float64Array;

export type { OfSingleton, Out, Read, Readable } from "../schema/reader.js";

export type Written<What> = What extends WithFields
  ? Patch<SchemaOf<What>>
  : What extends Field<FieldType, unknown>
    ? Input<Read<What>>
    : Read<What>;

export interface WorldStats {
  entities: number;
  tables: number;
  definitions: number;
  queries: number;
  systems: number;
  /** The native memory of tables and entity slots: what `maxBytes` limits. */
  bytes: number;
  /** How often a query's rows have had to be picked or put in order. */
  viewsComputed: number;
}

type Stop = () => void;
type OfOne = { entity?: Entity };
type Presence = "add" | "remove" | "change";

/** Each form returns the way to stop observing. */
export interface Observable {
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
    event: ComponentEvent,
    definition: Carried | Pair | typeof ANY,
    observer: (entity: Entity) => void,
    options?: OfOne,
  ): Stop;
  on(event: "change", singleton: AnySingleton, observer: () => void): Stop;
  /** With `existing`, `"enter"` fires now for what matches, and `"exit"` when it is stopped. */
  on<Terms extends readonly Term[]>(
    event: "enter" | "exit",
    query: Query<Terms>,
    observer: (entity: Entity) => void,
    options?: { existing?: boolean },
  ): Stop;
  on(event: "despawn", entity: Entity, observer: (entity: Entity) => void): Stop;
  /** After a restore or a rollback, which no other observer hears of. */
  on(event: "restore", observer: () => void): Stop;
}
