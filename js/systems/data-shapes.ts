// Describes plain data to the compiler. `src/kernel/data.rs` says how.
//
// Plain data is compiled by path. All values that one path leads to, such as every
// `weapons[i].damage`, are one column of numbers and a list of the kinds that occur. What is the
// same in all of them is a constant.
import type { KernelDescription } from "../host/addon.js";
import { allocate } from "../host/allocate.js";
import { Packed } from "../schema/info.js";

type Shape = NonNullable<KernelDescription["uses"][number]["shapes"]>[number];
type Case = Shape["cases"][number];
type Series = Shape["tags"];
type Values = ArrayLike<unknown>;

/** Each text and each template is a branch of the compiled code. */
const MAX_CASES = 256;
/** Objects in one list that share few keys would need a cell for every key in each of them. */
const MAX_CELLS = 2 ** 26;
/** Stands where a value is no object, among the values of the objects' property. */
const HOLE = Symbol("hole");

const kindOf = (value: unknown): string => {
  if (typeof value !== "object") return typeof value;
  if (value === null) return "null";
  if (value instanceof Packed) return "template";
  return Array.isArray(value) || ArrayBuffer.isView(value) ? "array" : "object";
};

/** Values of one case have one key. */
const keyOf = (value: unknown): unknown =>
  typeof value === "string" ? `"${value}` : value instanceof Packed ? value : kindOf(value);

export class DataShapes {
  readonly shapes: Shape[] = [];
  /** All that the shapes store, in order. */
  readonly numbers: Float64Array[] = [];
  count = 0;
  #cells = 0;

  constructor(
    data: unknown,
    private readonly placeOf: (template: Packed) => number,
  ) {
    this.#add([[data]]);
  }

  /** For all values that one path leads to, which are in these lists. Gives the shape's place. */
  #add(lists: readonly Values[]): number {
    const place = this.shapes.push({ tags: {}, cases: [] }) - 1;
    const firsts = new Map<unknown, unknown>();
    for (const list of lists) {
      const length = ArrayBuffer.isView(list) ? Math.min(list.length, 1) : list.length;
      for (let at = 0; at < length && firsts.size <= MAX_CASES; at++)
        if (list[at] !== HOLE && !firsts.has(keyOf(list[at])))
          firsts.set(keyOf(list[at]), list[at]);
    }
    if (firsts.size > MAX_CASES) {
      const text = `over ${MAX_CASES} different texts or templates: give them numbers instead`;
      this.shapes[place] = { tags: {}, cases: [{ kind: "other", text }] };
      return place;
    }
    const tagOf = new Map([...firsts.keys()].map((key, tag) => [key, tag]));
    const tags = firsts.size > 1 ? this.#series(lists, (it) => tagOf.get(keyOf(it))) : {};
    // The elements of an empty list are never read.
    const cases = (firsts.size > 0 ? [...firsts.values()] : [0]).map((it) => this.#case(it, lists));
    this.shapes[place] = { tags, cases };
    return place;
  }

  #case(first: unknown, lists: readonly Values[]): Case {
    const kind = kindOf(first);
    if (typeof first === "string") return { kind, text: first };
    if (first instanceof Packed) return { kind, number: this.placeOf(first) };
    if (kind === "array") return this.#arrays(lists);
    if (kind === "object") return this.#objects(lists);
    if (kind !== "number" && kind !== "boolean") return { kind };
    let areWhole = kind === "number";
    const values = this.#series(lists, (it) => {
      if (typeof it !== kind) return undefined;
      areWhole &&= Number.isInteger(it);
      return Number(it);
    });
    return { kind: areWhole ? "integer" : kind, values };
  }

  #arrays(lists: readonly Values[]): Case {
    const arrays: Values[] = [];
    let [all, longest, end] = [0, 0, 0];
    const lengths = this.#series(lists, (it) => {
      if (kindOf(it) !== "array") return undefined;
      longest = Math.max(longest, (it as Values).length);
      return arrays[arrays.push(it as Values) - 1].length;
    });
    for (const list of lists) all += list.length;
    const startOf = (it: unknown) => {
      if (kindOf(it) !== "array") return undefined;
      end += (it as Values).length;
      return end - (it as Values).length;
    };
    const areEven = all > 1 && arrays.length === all && lengths.same !== undefined;
    const values = areEven ? { step: longest } : this.#series(lists, startOf);
    return { kind: "array", values, lengths, number: longest, shapes: [this.#add(arrays)] };
  }

  #objects(lists: readonly Values[]): Case {
    const all = lists.flatMap((list) =>
      Array.from(list, (it) => (kindOf(it) === "object" ? (it as Record<string, unknown>) : HOLE)),
    );
    const keys = new Set<string>();
    for (const it of all) if (it !== HOLE) for (const key in it) keys.add(key);
    if (this.#cells + keys.size * all.length > MAX_CELLS)
      return { kind: "other", text: "too many objects with different keys: use lists instead" };
    this.#cells += keys.size * all.length;
    const valuesOf = (key: string) =>
      all.map((it) => (it === HOLE ? it : Object.hasOwn(it, key) ? it[key] : undefined));
    return {
      kind: "object",
      keys: [...keys],
      shapes: [...keys].map((it) => this.#add([valuesOf(it)])),
    };
  }

  /** `numberOf` is asked about each value but the holes, in order. Where it gives nothing, any will do. */
  #series(lists: readonly Values[], numberOf: (value: unknown) => number | undefined): Series {
    const length = lists.reduce((sum, list) => sum + list.length, 0);
    const numbers = allocate(Float64Array, length);
    let [next, differ] = [0, false];
    let first: number | undefined;
    for (const list of lists) {
      for (let at = 0; at < list.length; at++, next++) {
        const number = list[at] === HOLE ? undefined : numberOf(list[at]);
        if (number === undefined) continue;
        first ??= number;
        differ ||= !Object.is(first, number);
        numbers[next] = number;
      }
    }
    if (!differ) return { same: first ?? 0 };
    this.numbers.push(numbers);
    this.count += length;
    return { start: this.count - length };
  }
}
