// The calls that read a scene, which a replica and its past share.

import type { OfSingleton, Out, Read, Readable, ReadonlyQuery } from "../../schema/api/reader.js";
import { dataOf, isOfSingleton } from "../../schema/conditions.js";
import { asEntities, type Entity, type EntityArray, showEntity } from "../../schema/entity.js";
import { EcsError, expected, unfilled } from "../../schema/errors/index.js";
import { copyOf } from "../../schema/fields/types.js";
import { type ComponentInfo, carriedOf, FieldInfo, infoOfKind } from "../../schema/info.js";
import type { NoChange, Term } from "../../schema/terms.js";
import type {
  AnyRelation,
  AnySingleton,
  Carried,
  Pair,
  ReadonlyAccessorOf,
} from "../../schema/types.js";
import { ownInfo } from "./definitions.js";
import type { Queries } from "./query.js";
import type { Scene } from "./scene.js";
import { copyRow, present, withMethods } from "./values.js";
import { NONE, SINGLETONS } from "./versions.js";

function checkEntity(entity: unknown): asserts entity is Entity {
  if (typeof entity !== "number") throw expected("expected an entity", entity);
}

export class Reads {
  readonly #scene: Scene;
  readonly #queries: Queries;

  /** @internal */
  constructor(queries: Queries) {
    this.#scene = queries.scene;
    this.#queries = queries;
  }

  /** Whether the entity is in view. */
  isAlive(entity: Entity | null): boolean {
    return this.#scene.isAlive(entity);
  }

  has(entity: Entity | null, definition: Carried | Pair): boolean {
    const { components, extras } = carriedOf(definition);
    ownInfo(this.#scene.definitions, components[0]);
    return this.#scene.has(this.#scene.find(entity), components[0], extras.at(0)?.target ?? 0);
  }

  /** One value, or a plain copy (into `out`, if that is given). It must be there. */
  get<What extends Readable>(entity: Entity, what: What, out?: Out<What>): Read<What>;
  get<What extends OfSingleton>(singleton: What, out?: Out<What>): Read<What>;
  get(entity: unknown, what?: unknown, out?: unknown): unknown {
    if (isOfSingleton(entity)) return this.#read(undefined, entity, what);
    const value = this.#read(entity, what, out);
    if (value !== undefined) return value;
    checkEntity(entity);
    if (!this.isAlive(entity)) {
      const message = `${showEntity(entity)} is not in this replica's view: check isAlive first`;
      throw new EcsError("DEAD_ENTITY", message);
    }
    const { name } = what instanceof FieldInfo ? what.component : dataOf(what).info;
    const message = `${showEntity(entity)} has no ${name} that this replica may see`;
    throw new EcsError("MISSING_COMPONENT", `${message}: check has first, or use tryGet`);
  }

  /** As `get`, but `undefined` if the entity is out of view or lacks it. */
  tryGet<What extends Readable>(
    entity: Entity | null,
    what: What,
    out?: Out<What>,
  ): Read<What> | undefined {
    return this.#read(entity, what, out) as Read<What> | undefined;
  }

  /** The same terms give the same query. Its entities are in the order of their indexes. */
  query<const Terms extends readonly NoChange<Term>[]>(...terms: Terms): ReadonlyQuery<Terms> {
    return this.#queries.of(terms) as unknown as ReadonlyQuery<Terms>;
  }

  /** A live view. It has the defaults until the server's values arrive. */
  singleton<S extends AnySingleton>(singleton: S): ReadonlyAccessorOf<S> {
    const info = infoOfKind("singleton", singleton);
    const accessor = withMethods(info);
    for (const field of info.fields) {
      Object.defineProperty(accessor, field.name, {
        enumerable: true,
        get: () => this.#read(undefined, field, undefined),
        set() {
          throw new EcsError("READ_ONLY", `${field.path} is a replica's: change it on the server`);
        },
      });
    }
    return accessor as ReadonlyAccessorOf<S>;
  }

  /** The entity's oldest target that is in view. */
  target(entity: Entity, relation: AnyRelation): Entity | null {
    const [info, version] = [this.#relation(relation), this.#scene.find(entity)];
    return (this.#scene.firstTarget(version, info) as Entity) || null;
  }

  /** Those in view, oldest first. */
  targets(entity: Entity, relation: AnyRelation): EntityArray {
    const [info, version] = [this.#relation(relation), this.#scene.find(entity)];
    checkEntity(entity);
    return asEntities(new Float64Array(this.#scene.targets(version, info)));
  }

  /** Those in view, by index. */
  sources(target: Entity, relation: AnyRelation): EntityArray {
    const [info, scene] = [this.#relation(relation), this.#scene];
    checkEntity(target);
    const slots = scene.isAlive(target) ? scene.sortedReferrers(target) : [];
    return scene.entities(slots, (it) => scene.has(it, info, target));
  }

  #relation(relation: AnyRelation): ComponentInfo {
    return ownInfo(this.#scene.definitions, infoOfKind("relation", relation));
  }

  #read(entity: unknown, what: unknown, out: unknown): unknown {
    const scene = this.#scene;
    const field = what instanceof FieldInfo ? what : undefined;
    const access = field === undefined ? dataOf(what) : undefined;
    const info = field?.component ?? (access?.info as ComponentInfo);
    const isSingleton = info.kind === "singleton";
    const version = isSingleton ? scene.at(SINGLETONS) : scene.find(entity);
    const isSettled = field !== undefined && scene.later === NONE && info.kind !== "relation";
    const part = isSettled ? scene.versions.layoutOf(version).partOf(info) : undefined;
    if (field && part) return present(field.codec, scene.raw(version, part, field.position), scene);
    const row = scene.blendedRow(version, info, access?.target ?? 0);
    if (row === undefined) ownInfo(scene.definitions, info);
    if (field !== undefined) {
      if (row !== undefined) return present(field.codec, row[field.position], scene);
      return isSingleton ? copyOf(field.codec, field.initial) : undefined;
    }
    if (out !== undefined && (typeof out !== "object" || out === null)) throw info.notValues(out);
    try {
      if (row !== undefined) return copyRow(info, row, scene, out);
      if (!isSingleton) return undefined;
      const defaults = info.fields.map((it) => [it.name, copyOf(it.codec, it.initial)]);
      return Object.assign(out ?? {}, Object.fromEntries(defaults));
    } catch (thrown) {
      throw unfilled(out, thrown);
    }
  }
}
