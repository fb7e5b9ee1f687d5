// One field of many entities, by handle, in one native call.

import { expected } from "../schema/check.js";
import type { EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { isNumberArray, type NumberArray } from "../schema/fields/codec.js";
import { EnumCodec } from "../schema/fields/scalars.js";
import type { FieldInfo } from "../schema/info.js";
import { natively } from "./addon.js";
import { allocate, copyAs } from "./allocate.js";
import { isIterable, isPrivate } from "./arrays.js";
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
  }
  components.stateOf(field.component);
  mirror.sync();
  const { Column } = field.codec;
  const values = isPrivate(out, Column) ? out : allocate<NumberArray>(Column, entities.length);
  natively(() => mirror.native.gather(field.id, entities, values));
  for (let at = 0; field.codec.holdsEntities && at < entities.length; at++) {
    if (!world.isAlive(values[at])) values[at] = 0;
  }
  if (out === undefined || out === values) return values;
  (out as NumberArray).set(values);
  return out as NumberArray;
}

/** The values as the field's column holds them. */
function toColumn(field: FieldInfo, values: unknown): NumberArray {
  const { codec } = field;
  if (isNumberArray(values)) {
    if (codec.kind === "bool") return Uint8Array.from(values, (value) => (value === 0 ? 0 : 1));
    const isValid = (value: number) =>
      codec instanceof EnumCodec ? value in codec.members : value === 0 || codec.accepts(value);
    const wrong = codec.kind === codec.scalar ? -1 : values.findIndex((value) => !isValid(value));
    if (wrong >= 0) throw field.wrongValue(values[wrong]);
    return isPrivate(values, codec.Column) ? values : copyAs<NumberArray>(codec.Column, values);
  }
  if (!isIterable(values)) throw expected("values must be a list or a typed array", values);
  const list = Array.isArray(values) ? values : [...values];
  const column = allocate<NumberArray>(codec.Column, list.length);
  for (let at = 0; at < list.length; at++) {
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
  const { components, mirror, walks } = storage;
  checkField(field);
  const column = toColumn(field, values);
  if (column.length < entities.length) throw wrongLength("values", column.length, entities);
  const state = components.stateOf(field.component);
  state.checkWritable();
  mirror.sync();
  if (!walks.hasQueued) {
    natively(() => mirror.native.scatter(field.id, entities, column));
    state.writeCount++;
    for (let at = 0; state.writes && at < entities.length; at++) state.writes.entity(entities[at]);
    return;
  }
  for (const entity of entities) if (!queueAdding(storage, entity, state.info)) state.rowOf(entity);
  entities.forEach((entity, at) => {
    setField(storage, entity, field, field.codec.load(column, at, storage.entities));
  });
}
