// Plain data in `uses`.
import { EcsError, expected, isDictionary, isPlainObject } from "../errors/index.js";
import { isNumberArray } from "../fields/codec.js";
import { Packed } from "../info.js";

const MAX_DEPTH = 64;
/** In all but the outermost list or object. A part that is there twice counts twice. */
const MAX_VALUES = 2 ** 24;

const PARTS = "numbers, booleans, text, null, templates, lists, typed arrays and plain objects";

export const isData = (value: unknown): boolean =>
  value === null ||
  typeof value === "string" ||
  Array.isArray(value) ||
  isNumberArray(value) ||
  (isPlainObject(value) && isDictionary(value) && value !== (Math as object));

/** A copy that later writes to the original do not reach. `name` and `owner` are for errors. */
export function copyData(data: unknown, name: string, owner: string): unknown {
  const copies = new Map<unknown, { copy: unknown; values: number; depth: number }>();
  const path: (string | number)[] = [];
  let [values, deepest] = [0, 0];
  const refuse = (why: string) => new EcsError("INVALID_DEFINITION", `${name} of ${owner} ${why}`);

  function copyAt(part: unknown, key: string | number): unknown {
    if (typeof part === "number") return part;
    path.push(key);
    const copy = copyOf(part);
    path.pop();
    return copy;
  }

  function copyAnew(part: object): unknown {
    const isList = Array.isArray(part);
    if (path.length > 0)
      reach(0, isList || isNumberArray(part) ? part.length : Object.keys(part).length);
    // A `Buffer`'s own `slice` would share its memory.
    if (isNumberArray(part)) return Uint8Array.prototype.slice.call(part);
    if (isList) return Object.freeze(Array.from(part, copyAt));
    const entries = Object.entries(part).map(([key, it]) => [key, copyAt(it, key)]);
    return Object.freeze(Object.fromEntries(entries));
  }

  function reach(depth: number, more: number): void {
    deepest = Math.max(deepest, path.length + depth);
    values += more;
    if (deepest >= MAX_DEPTH) throw refuse(`holds a cycle, or is nested over ${MAX_DEPTH} deep`);
    if (values > MAX_VALUES) throw refuse(`holds more than ${MAX_VALUES} values`);
  }

  function copyOf(part: unknown): unknown {
    const isLeaf = ["undefined", "boolean", "string"].includes(typeof part) || part === null;
    if (isLeaf || part instanceof Packed) return part;
    if (!isData(part)) {
      const place = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
      throw expected(
        `${name}${place} of ${owner} may hold only ${PARTS}`,
        part,
        "INVALID_DEFINITION",
      );
    }
    const known = copies.get(part);
    if (known !== undefined) {
      reach(known.depth, known.values);
      return known.copy;
    }
    const before = { values, deepest };
    deepest = path.length;
    const copy = copyAnew(part as object);
    copies.set(part, { copy, values: values - before.values, depth: deepest - path.length });
    deepest = Math.max(deepest, before.deepest);
    return copy;
  }

  return copyOf(data);
}

/** The templates anywhere in a copy, each once. */
export function templatesIn(
  data: unknown,
  found = new Set<Packed>(),
  seen = new Set(),
): Set<Packed> {
  if (data instanceof Packed) found.add(data);
  else if (
    typeof data === "object" &&
    data !== null &&
    !ArrayBuffer.isView(data) &&
    !seen.has(data)
  ) {
    seen.add(data);
    for (const part of Object.values(data)) templatesIn(part, found, seen);
  }
  return found;
}
