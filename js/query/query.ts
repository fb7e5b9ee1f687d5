import { narrowing } from "../model/narrowing.js";
import type { AnyQuery } from "../schema/api/reader.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import { checkFunction, LABEL } from "../schema/errors/index.js";
import type { Shape } from "../schema/shape.js";
import type { Callback } from "../schema/system/system.js";
import { sourceOf } from "./callback-source.js";
import { type Driver, driverFor } from "./drivers.js";
import type { DriverKind } from "./loops.js";
import type { Selection } from "./selection.js";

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

export class LiveWalkable implements AnyQuery {
  readonly #selection: Selection;
  readonly #each: LastDriver;
  readonly #chunks: LastDriver;

  constructor(selection: Selection) {
    const { shape, storage } = selection;
    const kind = { withContext: false, checks: storage.checks };
    this.#selection = selection;
    this.#each = new LastDriver(shape, { ...kind, body: "each" });
    this.#chunks = new LastDriver(shape, { ...kind, body: "chunks" });
  }

  static selectionOf(query: LiveWalkable): Selection {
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

  *[Symbol.iterator](): Iterator<Entity> {
    const { storage, shape } = this.#selection;
    const copy = this.entities();
    for (let at = 0; at < copy.length; at++)
      if (shape.removals.length > 0 || storage.entities.slotOf(copy[at]) >= 0) yield copy[at];
  }
}

export class LiveReader extends LiveWalkable {
  override get [LABEL](): string {
    return "a reader";
  }

  dispose(): void {
    LiveWalkable.selectionOf(this).close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

interface Cache {
  ofTerms(terms: readonly unknown[]): LiveQuery;
}

export class LiveQuery extends narrowing(LiveWalkable) {
  readonly #cache: Cache;

  constructor(selection: Selection, cache: Cache) {
    super(selection);
    this.#cache = cache;
  }

  and(...terms: unknown[]): this {
    const { shape } = LiveWalkable.selectionOf(this);
    return this.#cache.ofTerms([...shape.terms, ...terms]) as this;
  }
}
