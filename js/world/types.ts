import type { ComponentEvent } from "../observers/observer.js";
import type { Query } from "../query/types.js";
import type { Entity } from "../schema/entity.js";
import type { FieldType, Input } from "../schema/fields/types.js";
import type { Read, ReaderObservable } from "../schema/reader.js";
import type { Term } from "../schema/terms.js";
import type { ANY, Carried, Field, Pair, Patch, SchemaOf, WithFields } from "../schema/types.js";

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
  /** The native memory of tables and entity slots, spare room included. */
  bytes: number;
  /** How often a query's rows have had to be picked or put in order. */
  viewsComputed: number;
}

interface WorldObservable {
  on(
    event: ComponentEvent,
    definition: Carried | Pair | typeof ANY,
    observer: (entity: Entity) => void,
    options?: { entity?: Entity },
  ): () => void;
  on<Terms extends readonly Term[]>(
    event: "enter" | "exit",
    query: Query<Terms>,
    observer: (entity: Entity) => void,
    options?: { existing?: boolean },
  ): () => void;
}

/** What any reader can observe, and what only a world can. It returns the way to stop. */
export type Observe = ReaderObservable["on"] & WorldObservable["on"];
