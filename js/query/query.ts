import type { Storage } from "../native/storage.js";
import { checkFunction, LABEL } from "../schema/check.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import {
  type AccessorsOf,
  type ColumnsOf,
  type Filter,
  not,
  or,
  type Term,
} from "../schema/terms.js";
import type { Definition } from "../schema/types.js";
import { type Callback, type Driver, type DriverKind, driverFor, sourceOf } from "./drivers.js";
import { Selection } from "./selection.js";
import { Shape } from "./shape.js";

/** A set of entities that its world keeps current. */
export interface Query<Terms extends readonly Term[] = []> extends AnyQuery {
  /** A walk over the entities. Accessors are valid until the callback returns. */
  each(visit: (...parameters: [...AccessorsOf<Terms>, entity: Entity]) => void): void;
  /** A walk over the tables. Columns are valid below `count`, until the callback returns. */
  chunks(
    visit: (...parameters: [...ColumnsOf<Terms>, count: number, entities: EntityArray]) => void,
  ): void;
  /** The query with these terms after its own. */
  and<const More extends readonly Term[]>(...terms: More): Query<[...Terms, ...More]>;
  /** The query without the entities that match any of these. */
  not(...terms: (Definition | Filter)[]): Query<Terms>;
  /** The query with only the entities that match at least one of these. */
  or(...terms: (Definition | Filter)[]): Query<Terms>;
}

/** What every query offers, whatever its terms. `for…of` goes through a copy and is not a walk. */
export interface AnyQuery extends Iterable<Entity> {
  readonly count: number;
  /** The entity that a walk would visit first. */
  readonly first: Entity | null;
  /** A copy, in the order of a walk. */
  entities(): EntityArray;
  has(entity: Entity): boolean;
}

/** Remembers a query's last callback, since looking its driver up means reading its source. */
class LastDriver {
  #callback: Callback | undefined;
  #source = "";
  #driver: Driver | undefined;

  constructor(
    private readonly shape: Shape,
    private readonly kind: DriverKind,
  ) {}

  for(callback: Callback): Driver {
    if (callback !== this.#callback || this.#driver === undefined) {
      checkFunction(callback, `the argument of ${this.kind.body}`);
      const source = sourceOf(callback);
      if (source !== this.#source) this.#driver = driverFor(this.shape, this.kind, source);
      this.#source = source;
      this.#callback = callback;
    }
    return this.#driver as Driver;
  }
}

export class LiveQuery implements AnyQuery {
  readonly #queries: Queries;
  readonly #selection: Selection;
  readonly #each: LastDriver;
  readonly #chunks: LastDriver;

  constructor(queries: Queries, selection: Selection) {
    const { shape, storage } = selection;
    const kind = { withContext: false, checks: storage.checks };
    this.#queries = queries;
    this.#selection = selection;
    this.#each = new LastDriver(shape, { ...kind, body: "each" });
    this.#chunks = new LastDriver(shape, { ...kind, body: "chunks" });
  }

  static selectionOf(query: LiveQuery): Selection {
    return query.#selection;
  }

  get [LABEL](): string {
    return "a query";
  }

  get count(): number {
    return this.#selection.count();
  }

  get first(): Entity | null {
    return this.#selection.first();
  }

  entities(): EntityArray {
    return this.#selection.entities();
  }

  has(entity: Entity): boolean {
    return this.#selection.has(entity);
  }

  each(visit: Callback): void {
    this.#each.for(visit)(this.#selection, visit);
  }

  chunks(visit: Callback): void {
    this.#chunks.for(visit)(this.#selection, visit);
  }

  and(...terms: unknown[]): LiveQuery {
    return this.#queries.of(new Shape([...this.#selection.shape.terms, ...terms]));
  }

  not(...terms: (Definition | Filter)[]): LiveQuery {
    return this.and(not(...terms));
  }

  or(...terms: (Definition | Filter)[]): LiveQuery {
    return this.and(or(...terms));
  }

  *[Symbol.iterator](): Iterator<Entity> {
    const { entities } = this.#selection.storage;
    const copy = this.entities();
    for (let at = 0; at < copy.length; at++) if (entities.slotOf(copy[at]) >= 0) yield copy[at];
  }
}

/** A world's queries, one for each structure. */
export class Queries {
  readonly #byKey = new Map<string, LiveQuery>();

  constructor(private readonly storage: Storage) {}

  get size(): number {
    return this.#byKey.size;
  }

  of(shape: Shape): LiveQuery {
    this.storage.mirror.checkOpen();
    let query = this.#byKey.get(shape.key);
    if (query === undefined) {
      query = new LiveQuery(this, new Selection(this.storage, shape));
      this.#byKey.set(shape.key, query);
    }
    return query;
  }
}
