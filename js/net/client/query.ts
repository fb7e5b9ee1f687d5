import { narrowing } from "../../model/narrowing.js";
import { QueryCache } from "../../model/query-cache.js";
import type { Entity, EntityArray } from "../../schema/entity.js";
import { checkFunction, EcsError, LABEL } from "../../schema/errors/index.js";
import { Shape } from "../../schema/shape.js";
import { ownInfo } from "./definitions.js";
import { iterate, type Visit } from "./iteration.js";
import { List, Matches } from "./matches.js";
import { ordered } from "./order.js";
import type { Scene } from "./scene.js";
import { NONE } from "./versions.js";

export class SceneQuery extends narrowing(Object) {
  readonly #queries: Queries;
  readonly #shape: Shape;
  readonly #matches: Matches;
  #ordered: List | undefined;
  #orderedAt = -1;

  constructor(queries: Queries, shape: Shape, present?: SceneQuery) {
    super();
    this.#queries = queries;
    this.#shape = shape;
    this.#matches = present ? present.#matches : new Matches(queries.scene, shape.condition);
  }

  /** `undefined` for anything but a query of this scene. */
  static shapeOf(query: unknown, scene: Scene): Shape | undefined {
    return query instanceof SceneQuery && query.#queries.scene === scene ? query.#shape : undefined;
  }

  get [LABEL](): string {
    return "a query";
  }

  get count(): number {
    return this.#current().count;
  }

  get first(): Entity | null {
    const { room, count } = this.#current();
    return count > 0 ? room[0] : null;
  }

  entities(): EntityArray {
    return this.#current().copy();
  }

  has(entity: Entity): boolean {
    if (this.#shape.hierarchy !== undefined) return this.#current().room.includes(entity);
    const { scene } = this.#queries;
    const version = scene.find(entity);
    return version !== NONE && this.#matches.accepts(scene, version);
  }

  each(visit: Visit): void {
    checkFunction(visit, "the argument of each");
    iterate(this.#queries.scene, this.#shape, this.#current(), (it) => this.has(it), visit);
  }

  *[Symbol.iterator](): Iterator<Entity> {
    for (const entity of this.entities()) if (this.#queries.scene.isAlive(entity)) yield entity;
  }

  and(...terms: unknown[]): this {
    return this.#queries.of([...this.#shape.terms, ...terms]) as this;
  }

  #current(): List {
    const shape = this.#shape;
    const { scene } = this.#queries;
    if (shape.sort === undefined && shape.hierarchy === undefined) return this.#matches.in(scene);
    const now = shape.sort === undefined ? scene.structure : scene.revision;
    if (this.#ordered === undefined || this.#orderedAt !== now)
      this.#ordered = new List(ordered(scene, this.#matches.in(scene).copy(), shape));
    this.#orderedAt = now;
    return this.#ordered;
  }
}

/** A scene's queries, one for each structure. */
export class Queries {
  readonly #byKey = new QueryCache<SceneQuery>();

  /** `present` is given for a scene of the past. */
  constructor(
    readonly scene: Scene,
    private readonly present?: Queries,
  ) {}

  of(terms: readonly unknown[]): SceneQuery {
    return this.withShape(new Shape(terms));
  }

  private withShape(shape: Shape): SceneQuery {
    const known = this.#byKey.get(shape.key);
    if (known !== undefined) return known.query;
    if (shape.hasChanges) {
      const message = "a replica has no added, changed and removed: observe it with on";
      throw new EcsError("INVALID_QUERY", message);
    }
    if (shape.accesses.some(({ writable }) => writable))
      throw new EcsError("READ_ONLY", "a replica is read-only: leave write out of its queries");
    for (const term of [...shape.accesses, ...shape.leaves])
      if ("info" in term) ownInfo(this.scene.definitions, term.info);
    const query =
      this.#byKey.revive(shape.key) ?? new SceneQuery(this, shape, this.present?.withShape(shape));
    this.#byKey.set(shape.key, query);
    return query;
  }
}
