// What an accessor gives for a tuple or an array: a real array whose elements are the stored ones.

import { expected } from "../schema/check.js";
import type { ListCodec } from "../schema/fields/sequences.js";
import { WORLD } from "../schema/fields/source.js";
import type { FieldInfo } from "../schema/info.js";
import type { ColumnSet } from "./table-view.js";

/** Gives the accessor's columns and row as they are now. It throws if it may not be written. */
export type Locate = (writing: boolean) => [ColumnSet, number];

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
  // Loggers look at the proxy's target, so it is kept as a copy.
  return new Proxy(codec.load(...open(false)), {
    get(copy, key, receiver) {
      if (key === "length") return length();
      const index = indexIn(key);
      if (index < 0) return Reflect.get(copy, key, receiver);
      const [column, at, world] = open(false);
      if (index >= codec.lengthAt(column, at)) return undefined;
      return codec.element.load(column, codec.placeOf(at, index), world);
    },
    has: (copy, key) => (indexIn(key) < 0 ? key in copy : indexIn(key) < length()),
    set(copy, key, value) {
      const [column, at] = open(true);
      const index = indexIn(key);
      const wanted = key === "length" ? value : Math.max(index + 1, codec.lengthAt(column, at));
      if ((key !== "length" && index < 0) || !codec.fits(wanted)) {
        const rule = `${field.path} must be ${codec.wants}`;
        throw expected(`${rule}, so it cannot take ${String(key)}`, value, "INVALID_VALUE");
      }
      if (index >= 0 && !codec.element.accepts(value)) {
        throw expected(
          `${field.path}[${index}] must be ${codec.element.wants}`,
          value,
          "INVALID_VALUE",
        );
      }
      codec.resize(column, at, wanted);
      if (index >= 0) codec.element.store(column, codec.placeOf(at, index), value);
      return Reflect.set(copy, key, value);
    },
    // `pop` and `splice` delete before they set the length, which does the work.
    deleteProperty: () => open(true) !== undefined,
  });
}
