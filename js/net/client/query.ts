import { narrowing } from "../../model/narrowing.js";
import { asEntities, type Entity, type EntityArray } from "../../schema/entity.js";
import { checkFunction, EcsError, LABEL } from "../../schema/errors/index.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Shape } from "../../schema/shape.js";
import { refuseTwin } from "./definitions.js";
import { Matches, versionMatches } from "./matches.js";
import type { Scene } from "./moment.js";
import { ordered } from "./order.js";
import { copyRow } from "./values.js";

const MIN_CACHED = 256;

/** An object that has a definition's methods. */
export const withMethods = (info: ComponentInfo): object =>
  Object.create(info.traits.methods ?? Object.prototype);

export class SceneQuery extends narrowing(Object) {
  readonly #queries: Queries;
  readonly #shape: Shape;
  readonly #matches: Matches;
  #ordered = asEntities(new Float64Array(0));
  #orderedAt = -1;

  constructor(queries: Queries, shape: Shape, present?: SceneQuery) {
    super();
    this.#queries = queries;
    this.#shape = shape;
    const start = present === undefined ? undefined : present.#matches;
    this.#matches = new Matches(queries.scene, shape.condition, start);
  }

  /** `undefined` for anything but a query of this scene. */
  static shapeOf(query: unknown, scene: Scene): Shape | undefined {
    return query instanceof SceneQuery && query.#queries.scene === scene ? query.#shape : undefined;
  }

  get [LABEL](): string {
    return "a query";
  }

  get count(): number {
    return this.#current().length;
  }

  get first(): Entity | null {
    return this.#current().at(0) ?? null;
  }

  entities(): EntityArray {
    return this.#current().slice();
  }

  has(entity: Entity): boolean {
    if (this.#shape.hierarchy !== undefined) return this.#current().includes(entity);
    const { scene } = this.#queries;
    const version = scene.find(entity);
    return version !== undefined && versionMatches(scene, this.#shape.condition, version);
  }

  each(visit: (...parameters: unknown[]) => void): void {
    checkFunction(visit, "the argument of each");
    const { scene } = this.#queries;
    const { revision } = scene;
    for (const entity of this.#current()) {
      const version = scene.find(entity);
      // The callback may have applied a packet.
      if (version === undefined || (scene.revision !== revision && !this.has(entity))) continue;
      const copies = this.#shape.accesses.map(({ info, target }) => {
        const row = scene.row(version, info, target);
        return row === undefined ? null : copyRow(info, row, scene, withMethods(info));
      });
      visit(...copies, entity);
    }
  }

  *[Symbol.iterator](): Iterator<Entity> {
    for (const entity of this.#current()) if (this.#queries.scene.isAlive(entity)) yield entity;
  }

  and(...terms: unknown[]): this {
    return this.#queries.of([...this.#shape.terms, ...terms]) as this;
  }

  /** Never changed in place. */
  #current(): EntityArray {
    const shape = this.#shape;
    const { entities } = this.#matches;
    if (shape.sort === undefined && shape.hierarchy === undefined) return entities;
    const { scene } = this.#queries;
    const now = shape.sort === undefined ? scene.structure : scene.revision;
    if (this.#orderedAt !== now) this.#ordered = ordered(scene, entities, shape);
    this.#orderedAt = now;
    return this.#ordered;
  }
}

/** A scene's queries, one for each structure. */
export class Queries {
  readonly #byKey = new Map<string, SceneQuery>();
  #pruneAt = MIN_CACHED;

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
    if (known !== undefined) return known;
    if (shape.hasChanges) {
      const message = "a replica has no added, changed and removed: observe it with on";
      throw new EcsError("INVALID_QUERY", message);
    }
    if (shape.accesses.some(({ writable }) => writable))
      throw new EcsError("READ_ONLY", "a replica is read-only: leave write out of its queries");
    for (const term of [...shape.accesses, ...shape.leaves])
      if ("info" in term) refuseTwin(this.scene.definitions, term.info);
    if (this.#byKey.size >= this.#pruneAt) this.#prune();
    const query = new SceneQuery(this, shape, this.present?.withShape(shape));
    this.#byKey.set(shape.key, query);
    return query;
  }

  /** Drops those that may never be asked for again. One that is still held goes on working. */
  #prune(): void {
    for (const [key, query] of this.#byKey) {
      const isPassing = SceneQuery.shapeOf(query, this.scene)?.leaves.some(
        (leaf) => leaf.test === "where" || ("target" in leaf && !this.scene.isAlive(leaf.target())),
      );
      if (isPassing) this.#byKey.delete(key);
    }
    this.#pruneAt = MIN_CACHED + 2 * this.#byKey.size;
  }
}
