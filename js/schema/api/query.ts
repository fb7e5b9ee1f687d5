import type { Entity, EntityArray } from "../entity.js";
import type { AccessorsOf, ColumnsOf, FilterLike, NoChange, Term } from "../terms.js";
import type { ANY, AnyRelation, Carried, Field, Pair } from "../types.js";
import type { AnyQuery, ReaderObservable } from "./reader.js";

/**
 * What can be iterated.
 *
 * During an iteration, structural changes wait in the command buffer, and are applied in order when
 * the outermost iteration ends, also by an exception. A `set` of a component that is still queued
 * joins the queue. A queued change to an entity that has died is skipped. `step`, `clear` and
 * `compact` are refused.
 */
export interface Walkable<Terms extends readonly Term[] = []> extends AnyQuery {
  /** An iteration over the entities. Accessors are valid until the callback returns. */
  each(visit: (...parameters: [...AccessorsOf<Terms>, entity: Entity]) => void): void;
  /** An iteration over the tables. Columns are valid below `count`, until the callback returns. */
  chunks(
    visit: (...parameters: [...ColumnsOf<Terms>, count: number, entities: EntityArray]) => void,
  ): void;
}

/** A set of entities that its world keeps current. */
export interface Query<Terms extends readonly Term[] = []> extends Walkable<Terms> {
  /** The query with these terms after its own. */
  and<const More extends readonly NoChange<Term>[]>(...terms: More): Query<[...Terms, ...More]>;
  /** The query without the entities that match any of these. */
  not(...terms: NoChange<FilterLike>[]): Query<Terms>;
  /** The query with only the entities that match at least one of these. */
  or(...terms: NoChange<FilterLike>[]): Query<Terms>;
  includeDisabled(): Query<Terms>;
  /** Ties go by entity index, and NaN comes last. */
  sortBy(field: Field, order?: "asc" | "desc"): Query<Terms>;
  /** Parents before their children, down to `maxDepth`. Roots have depth 0. */
  hierarchy(relation: AnyRelation, maxDepth?: number): Query<Terms>;
}

/** A query with a position of its own. An iteration moves that on; the other members only look. */
export interface Reader<Terms extends readonly Term[] = []> extends Walkable<Terms>, Disposable {
  dispose(): void;
}

export type ComponentEvent = "add" | "remove" | "change" | "enable" | "disable";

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
