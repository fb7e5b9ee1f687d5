// What an accessor gives for a tuple or an array: a real array whose elements are the stored ones.

import { EcsError, show } from "../schema/errors/index.js";
import type { ListCodec } from "../schema/fields/sequences.js";
import { WORLD } from "../schema/fields/source.js";
import type { FieldInfo } from "../schema/info.js";
import type { ColumnSet } from "./table.js";

/** Gives the accessor's columns and row as they are now. It throws if it may not be written. */
export type Locate = (writing: boolean) => [ColumnSet, number];

/** These take many steps, so they work on a copy, which is then stored whole or refused. */
const MUTATORS = new Set<unknown>(
  "copyWithin fill pop push reverse shift sort splice unshift".split(" "),
);

function indexIn(key: string | symbol): number {
  const index = typeof key === "string" ? Number(key) : Number.NaN;
  return Number.isInteger(index) && index >= 0 && `${index}` === key ? index : -1;
}

/** Why `list[key] = value` cannot be done, for a key that is neither an element's nor the next. */
function cannotSet(
  field: FieldInfo,
  key: string | symbol,
  value: unknown,
  length: number,
): EcsError {
  const { path } = field;
  const codec = field.codec as ListCodec;
  const index = indexIn(key);
  let message = `${path} must be ${codec.wants}, so [${index}] cannot be set`;
  if (key === "length")
    message = `${path} must be ${codec.wants}, so its length cannot be ${show(value)}`;
  else if (index < 0) message = `${path} holds only elements, so [${String(key)}] cannot be set`;
  else if (index < codec.max)
    message = `${path} has a length of ${length}, so setting [${index}] would leave a gap: use push`;
  return new EcsError("INVALID_VALUE", message);
}

export function liveList(field: FieldInfo, locate: Locate): unknown[] {
  const codec = field.codec as ListCodec;
  const open = (writing: boolean) => {
    const [columns, row] = locate(writing);
    return [columns[field.name], row * codec.cells, columns[WORLD]] as const;
  };
  const length = () => {
    const [column, at] = open(false);
    return codec.lengthAt(column, at);
  };
  const store = (list: unknown[]) => {
    const [column, at] = open(true);
    if (!codec.accepts(list)) throw field.wrongValue(list);
    codec.store(column, at, list);
  };
  const mutate = (change: (list: unknown[]) => unknown) => {
    const list = codec.load(...open(true));
    const result = change(list);
    store(list);
    copy.length = 0;
    Object.assign(copy, list);
    return result === list ? live : result;
  };
  const noGaps = (so: string) =>
    new EcsError("INVALID_VALUE", `${field.path} can have no gaps, so ${so}`);
  const refuseRedefining = () => {
    const message = `${field.path} is a live list, which cannot be frozen or redefined: copy it with slice()`;
    throw new EcsError("INVALID_ARGUMENT", message);
  };
  // Loggers look at the proxy's target, so it is kept as a copy.
  const copy = codec.load(...open(false));
  const live: unknown[] = new Proxy(copy, {
    get(_, key, receiver) {
      if (key === "length") return length();
      const index = indexIn(key);
      if (index < 0) {
        const own = Reflect.get(copy, key, receiver);
        return MUTATORS.has(key)
          ? (...given: unknown[]) => mutate((list) => own.apply(list, given))
          : own;
      }
      const [column, at, world] = open(false);
      if (index >= codec.lengthAt(column, at)) return undefined;
      return codec.element.load(column, codec.placeOf(at, index), world);
    },
    has: (_, key) => (indexIn(key) < 0 ? key in copy : indexIn(key) < length()),
    set(_, key, value) {
      const [column, at] = open(true);
      const [index, size] = [indexIn(key), codec.lengthAt(column, at)];
      if (key === "length" && codec.fits(value)) {
        if (value > size) throw noGaps(`its length cannot grow from ${size} to ${value}: use push`);
        return mutate((list) => Reflect.set(list, key, value)) as boolean;
      }
      if (index < 0 || index > size || index >= codec.max) throw cannotSet(field, key, value, size);
      if (!codec.element.isAssignable(value))
        throw codec.element.wrongValue(`${field.path}[${index}]`, value);
      codec.resize(column, at, Math.max(index + 1, size));
      codec.element.store(column, codec.placeOf(at, index), value);
      return Reflect.set(copy, key, value);
    },
    deleteProperty(_, key) {
      throw noGaps(`[${String(key)}] cannot be deleted: use splice`);
    },
    defineProperty: refuseRedefining,
    preventExtensions: refuseRedefining,
  });
  return live;
}
