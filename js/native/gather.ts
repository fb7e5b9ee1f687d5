// One field of many entities, by handle, in one native call.
import { expected } from "../schema/check.js";
import type { NumberArray } from "../schema/codec.js";
import type { EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { FieldInfo } from "../schema/info.js";
import { natively } from "./addon.js";
import { isIterable, isPrivate, typedArrayKind } from "./arrays.js";
import type { Storage } from "./storage.js";
import { queueAdding, setField } from "./values.js";

const holdsNumbers = (value: unknown): value is NumberArray =>
  typedArrayKind(value)?.startsWith("Big") === false;

function wrongLength(what: string, length: number, entities: EntityArray): EcsError {
  const message = `${what} has ${length} elements for ${entities.length} entities`;
  return new EcsError("INVALID_ARGUMENT", message);
}

export function gather(
  { components, mirror }: Storage,
  entities: EntityArray,
  field: FieldInfo,
  out: unknown,
): NumberArray {
  if (out !== undefined) {
    if (!holdsNumbers(out)) throw expected("out must be a typed array of numbers", out);
    if (out.length < entities.length) throw wrongLength("out", out.length, entities);
  }
  components.stateOf(field.component);
  mirror.sync();
  const { Column } = field.codec;
  const values = isPrivate(out, Column) ? out : new Column(entities.length);
  natively(() => mirror.native.gather(field.id, entities, values));
  if (out === undefined || out === values) return values;
  (out as NumberArray).set(values);
  return out as NumberArray;
}

/** The values as the field's column holds them. */
function toColumn(field: FieldInfo, values: unknown): NumberArray {
  const { codec } = field;
  if (codec.name !== "bool") {
    if (isPrivate(values, codec.Column)) return values;
    if (holdsNumbers(values)) return new codec.Column(values);
  } else if (holdsNumbers(values)) {
    return Uint8Array.from(values, (value) => (value === 0 ? 0 : 1));
  }
  if (!isIterable(values)) throw expected("values must be a list or a typed array", values);
  const list = Array.isArray(values) ? values : [...values];
  const column = new codec.Column(list.length);
  for (let at = 0; at < list.length; at++) {
    const value = list[at];
    if (!codec.accepts(value)) throw field.wrongValue(value);
    codec.write(column, at, value);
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
  const column = toColumn(field, values);
  if (column.length < entities.length) throw wrongLength("values", column.length, entities);
  const state = components.stateOf(field.component);
  mirror.sync();
  if (!walks.hasQueued) {
    natively(() => mirror.native.scatter(field.id, entities, column));
    state.written = true;
    return;
  }
  for (const entity of entities) if (!queueAdding(storage, entity, state.info)) state.rowOf(entity);
  entities.forEach((entity, at) => {
    setField(storage, entity, field, field.codec.read(column, at));
  });
}
