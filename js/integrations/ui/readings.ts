// What each hook reads.

import type { AnyQuery, OfSingleton, Readable, WorldReader } from "../../schema/api/reader.js";
import { isOfSingleton } from "../../schema/conditions.js";
import type { Entity, EntityArray } from "../../schema/entity.js";
import { expected } from "../../schema/errors/index.js";
import { FieldInfo, findInfo, Packed } from "../../schema/info.js";
import { ChildOf } from "../../schema/relations.js";
import { Shape } from "../../schema/shape.js";
import type { Term } from "../../schema/terms.js";
import type { AnyRelation, Carried, Pair } from "../../schema/types.js";
import type { Reading } from "./watch.js";

/** `ChildOf(parent)` is another object in each render, and yet the same pair. */
export function identityOf(what: unknown): unknown {
  const pair = what instanceof Packed ? what.pair : undefined;
  return pair === undefined ? what : `${pair.info.id}>${pair.target}`;
}

function ofEntity<Raw>(
  entity: unknown,
  what: unknown,
  absent: Raw,
  read: (world: WorldReader, entity: Entity) => Raw,
): Reading<Raw> {
  const isNone = entity === null || entity === undefined;
  if (!isNone && typeof entity !== "number") throw expected("expected an entity or null", entity);
  return {
    key: [entity, identityOf(what)],
    reader: (world) => () => (isNone ? absent : read(world, entity as Entity)),
  };
}

function value(entity: unknown, what: unknown): Reading {
  if (entity && isOfSingleton(entity)) {
    return { key: [null, entity], reader: (world) => () => world.get(entity as OfSingleton) };
  }
  const reading = ofEntity(entity, what, undefined, (world, e) =>
    world.tryGet(e, what as Readable),
  );
  if (!entity || findInfo(what)?.kind !== "object") return reading;
  return { ...reading, marked: { entity: entity as Entity, component: what } };
}

export function field(entity: unknown, what: unknown): Reading {
  const given = typeof entity === "number" ? what : (what ?? entity);
  if (given instanceof FieldInfo) return value(entity, what);
  throw expected("expected a field, such as Position.x", given);
}

export const component = value;

export const has = (entity: unknown, what: unknown): Reading =>
  ofEntity(entity, what, false, (world, e) => world.has(e, what as Carried | Pair));

export const isAlive = (entity: unknown): Reading =>
  ofEntity(entity, null, false, (world, e) => world.isAlive(e));

export const target = (entity: unknown, relation: unknown): Reading =>
  ofEntity(entity, relation, null, (world, e) => world.target(e, relation as AnyRelation));

/** A typed array's `map` could not give elements to render. */
const asList = (entities: ArrayLike<Entity>) => Object.freeze(Array.from(entities));

export const children = (parent: unknown, relation: unknown = ChildOf): Reading => ({
  ...ofEntity<ArrayLike<Entity>>(parent, relation, [], (world, e) =>
    world.sources(e, relation as AnyRelation),
  ),
  present: asList,
});

const isQuery = (given: unknown): given is AnyQuery =>
  Object(given) === given && Symbol.iterator in (given as object) && "first" in (given as object);

/** `given` is a list of terms, or holds one query. */
function ofQuery<Raw>(given: readonly unknown[], read: (query: AnyQuery) => Raw): Reading<Raw> {
  const made = given.length === 1 && isQuery(given[0]) ? given[0] : undefined;
  return {
    key: [made ?? new Shape(given).key],
    reader(world) {
      const query = made ?? world.query(...(given as Term[]));
      return () => read(query);
    },
  };
}

export const query = (given: readonly unknown[]): Reading => ({
  ...ofQuery<EntityArray>(given, (it) => it.entities()),
  present: asList,
});

/** Whether the query of `<Entities>` has the entity. */
export const isListed = (world: WorldReader, prop: unknown, entity: Entity): boolean =>
  ofQuery(termsOf(prop), (it) => it.has(entity)).reader(world)();

export const first = (given: readonly unknown[]): Reading => ofQuery(given, (it) => it.first);

/** The arguments for `query`, from the prop of `<Entities>`. */
export const termsOf = (prop: unknown): readonly unknown[] => (Array.isArray(prop) ? prop : [prop]);
