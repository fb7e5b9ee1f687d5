import { isRecord } from "../schema/errors/index.js";

/** A component holds lists, which hold bytes. What lies deeper is compared by identity. */
const MAX_DEPTH = 4;

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

const isPlain = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;

/** Whether two copies hold the same values. As in change detection, NaN is one value and −0 is not 0. */
export function same(a: unknown, b: unknown, depth = 0): boolean {
  if (Object.is(a, b)) return true;
  if (depth === MAX_DEPTH) return false;
  if (isList(a) && isList(b)) {
    if (a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++)
      if (!Object.is(a[at], b[at]) && !same(a[at], b[at], depth + 1)) return false;
    return true;
  }
  if (!isPlain(a) || !isPlain(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((k) => same(a[k], b[k], depth + 1));
}
