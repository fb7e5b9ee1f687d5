// Users' lists, in the form that native calls take.

import type { EntityArray } from "../schema/entity.js";
import { expected, isIterable } from "../schema/errors/index.js";
import {
  type NumberArray,
  type NumberArrayConstructor,
  typedArrayKind,
} from "../schema/fields/codec.js";
import { allocate, copyAs } from "./allocate.js";
import { tableBuffers } from "./memory.js";

/** Whether a native call can use the array in place: no table and no other thread shares it. */
export function isPrivate(value: unknown, Kind: NumberArrayConstructor): value is NumberArray {
  if (typedArrayKind(value) !== Kind.name) return false;
  const { buffer } = value as NumberArray;
  return buffer[Symbol.toStringTag] === "ArrayBuffer" && !tableBuffers.has(buffer);
}

export function toEntityArray(list: unknown): EntityArray {
  if (isPrivate(list, Float64Array)) return list as EntityArray;
  const kind = typedArrayKind(list);
  if (kind === "Float64Array") return copyAs(Float64Array, list as Float64Array) as never;
  if (kind !== undefined) throw expected("only a Float64Array can hold every entity", list);
  if (!isIterable(list)) throw expected("expected a list of entities or a query", list);
  const items = Array.isArray(list) ? list : [...list];
  const entities = allocate(Float64Array, items.length);
  for (let at = 0; at < entities.length; at++) {
    const entity = items[at];
    if (typeof entity !== "number") throw expected(`expected an entity at index ${at}`, entity);
    entities[at] = entity;
  }
  return entities as never;
}
