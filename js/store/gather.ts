// One field of many entities, by handle, in one native call.

import { allocate, copyAs } from "../host/allocate.js";
import { isPrivate } from "../host/arrays.js";
import type { EntityArray } from "../schema/entity.js";
import { EcsError, expected, isIterable } from "../schema/errors/index.js";
import { isNumberArray, type NumberArray, typedArrayKind } from "../schema/fields/codec.js";
import { INTEGER_RANGES } from "../schema/fields/range.js";
import { EnumCodec, NumberCodec } from "../schema/fields/scalars.js";
import type { FieldInfo } from "../schema/info.js";
import type { Storage } from "./storage.js";
import { queueAdding, setField } from "./values.js";

/** Only a field whose value is one number fits a typed array. */
function checkField(field: FieldInfo): void {
  if (field.codec.isSingle && field.component.isCarried) return;
  throw expected("expected a component's number, boolean, enum or ref", field);
}

function wrongLength(what: string, length: number, entities: EntityArray): EcsError {
  const message = `${what} has ${length} elements for ${entities.length} entities`;
  return new EcsError("INVALID_ARGUMENT", message);
}

function checkHolds(out: NumberArray, values: NumberArray, { path }: FieldInfo): void {
  const kind = out[Symbol.toStringTag];
  const range = INTEGER_RANGES[kind];
  const at = range?.findOutside(values, values.length) ?? -1;
  if (at < 0) return;
  const message = `${path} is ${values[at]} at index ${at}, but each element of out (${kind}) must be ${range?.wants}`;
  throw new EcsError("INVALID_VALUE", message);
}

export function gather(
  { components, entities: world, mirror }: Storage,
  entities: EntityArray,
  field: FieldInfo,
  out: unknown,
): NumberArray {
  checkField(field);
  if (out !== undefined) {
    if (!isNumberArray(out)) throw expected("out must be a typed array of numbers", out);
    if (out.length < entities.length) throw wrongLength("out", out.length, entities);
    if (field.codec.holdsEntities && typedArrayKind(out) !== "Float64Array")
      throw expected("out must be a Float64Array, as no other can hold every entity", out);
  }
  components.stateOf(field.component);
  mirror.sync();
  const { Column } = field.codec;
  const values = isPrivate(out, Column) ? out : allocate<NumberArray>(Column, entities.length);
  mirror.native.gather(field.id, entities, values);
  for (let at = 0; field.codec.holdsEntities && at < entities.length; at++)
    if (!world.isAlive(values[at])) values[at] = 0;
  if (out === undefined || out === values) return values;
  checkHolds(out as NumberArray, values, field);
  (out as NumberArray).set(values);
  return out as NumberArray;
}

/** The index of the first of `count` numbers that the field's column must not hold, or -1. */
function findRefused({ codec }: FieldInfo, values: NumberArray, count: number): number {
  if (codec instanceof NumberCodec) {
    const isAlike = typedArrayKind(values) === codec.Column.name;
    return isAlike ? -1 : (codec.range?.findOutside(values, count) ?? -1);
  }
  const isValid = (value: number) =>
    codec instanceof EnumCodec ? value in codec.members : value === 0 || codec.accepts(value);
  return values.subarray(0, count).findIndex((value) => !isValid(value));
}

/** The values as the field's column holds them. Those past the last entity do not count. */
function toColumn(field: FieldInfo, values: unknown, entities: EntityArray): NumberArray {
  const { codec } = field;
  if (!isIterable(values)) throw expected("values must be a list or a typed array", values);
  const list = isNumberArray(values) || Array.isArray(values) ? values : [...values];
  if (list.length < entities.length) throw wrongLength("values", list.length, entities);
  if (isNumberArray(list)) {
    if (codec.kind === "bool") return Uint8Array.from(list, (value) => (value === 0 ? 0 : 1));
    const wrong = findRefused(field, list, entities.length);
    if (wrong >= 0) throw field.wrongValue(list[wrong]);
    return isPrivate(list, codec.Column) ? list : copyAs<NumberArray>(codec.Column, list);
  }
  const column = allocate<NumberArray>(codec.Column, entities.length);
  for (let at = 0; at < column.length; at++) {
    const value = list[at];
    if (!codec.accepts(value)) throw field.wrongValue(value);
    codec.store(column, at, value);
  }
  return column;
}

export function scatter(
  storage: Storage,
  entities: EntityArray,
  field: FieldInfo,
  values: unknown,
): void {
  const { components, mirror, commandBuffer } = storage;
  checkField(field);
  const column = toColumn(field, values, entities);
  const state = components.stateOf(field.component);
  state.checkWritable();
  mirror.sync();
  if (!commandBuffer.hasQueued) {
    mirror.native.scatter(field.id, entities, column);
    state.writeCount++;
    for (let at = 0; state.writes && at < entities.length; at++) state.writes.entity(entities[at]);
    return;
  }
  for (const entity of entities) if (!queueAdding(storage, entity, state.info)) state.rowOf(entity);
  entities.forEach((entity, at) => {
    setField(storage, entity, field, field.codec.load(column, at, storage.entities));
  });
}
