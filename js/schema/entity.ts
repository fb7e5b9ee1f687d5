import { checkNumber, show } from "./errors/check.js";
import type { Entity } from "./phantom.js";

export type { Entity };

type Visit<Self, Result = unknown> = (entity: Entity, index: number, array: Self) => Result;

/** A `Float64Array` of entities, which outgrow 32 bits. */
export interface EntityArray extends Float64Array {
  [index: number]: Entity;
  [Symbol.iterator](): ReturnType<Entity[]["values"]>;
  at(index: number): Entity | undefined;
  forEach(visit: Visit<this>, thisArg?: unknown): void;
  some(accepts: Visit<this>, thisArg?: unknown): boolean;
  every(accepts: Visit<this>, thisArg?: unknown): boolean;
  find(accepts: Visit<this>, thisArg?: unknown): Entity | undefined;
  findIndex(accepts: Visit<this>, thisArg?: unknown): number;
  filter(accepts: Visit<this>, thisArg?: unknown): EntityArray & ReturnType<Float64Array["filter"]>;
  map(convert: Visit<this, number>, thisArg?: unknown): ReturnType<Float64Array["map"]>;
  slice(start?: number, end?: number): EntityArray & ReturnType<Float64Array["slice"]>;
  subarray(start?: number, end?: number): EntityArray & ReturnType<Float64Array["subarray"]>;
}

/** Part of the public contract, so it holds without the addon. */
export const INDEXES = 2 ** 24;

/** What stands for the entity where there is none, as in a singleton's one row. */
export const NOBODY = 0 as Entity;

/** The entity's slot. No two live entities of a world share one. */
export function indexOf(entity: Entity): number {
  return checkNumber(entity, "an entity") & (INDEXES - 1);
}

/** How many entities have had this slot, this one included. */
export function generationOf(entity: Entity): number {
  return Math.floor(checkNumber(entity, "an entity") / INDEXES);
}

export function showEntity(entity: number): string {
  if (!Number.isSafeInteger(entity) || entity < INDEXES)
    return `${show(entity)} (not an entity handle)`;
  return `entity ${entity}`;
}

export const asEntities = (handles: Float64Array): EntityArray => handles as EntityArray;
