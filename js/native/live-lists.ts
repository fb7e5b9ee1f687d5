// What an accessor gives for a tuple or an array: a real array whose elements are the stored ones.

import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { ListCodec } from "../schema/fields/sequences.js";
import { WORLD } from "../schema/fields/source.js";
import type { FieldInfo } from "../schema/info.js";
import type { ColumnSet } from "./table-view.js";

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
      const index = indexIn(key);
      if (key === "length" && codec.fits(value))
        return mutate((list) => Reflect.set(list, key, value)) as boolean;
      const wanted = Math.max(index + 1, codec.lengthAt(column, at));
      if (index < 0 || index > codec.lengthAt(column, at) || !codec.fits(wanted)) {
        const message = `${field.path} must be ${codec.wants}, so [${String(key)}] cannot be set`;
        throw new EcsError("INVALID_VALUE", message);
      }
      if (!codec.element.accepts(value)) {
        throw expected(
          `${field.path}[${index}] must be ${codec.element.wants}`,
          value,
          "INVALID_VALUE",
        );
      }
      codec.resize(column, at, wanted);
      codec.element.store(column, codec.placeOf(at, index), value);
      return Reflect.set(copy, key, value);
    },
    deleteProperty: () => false,
  });
  return live;
}
