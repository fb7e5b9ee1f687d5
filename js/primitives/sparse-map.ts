import { checkIterable } from "../schema/errors/index.js";
import { SparseSet } from "./sparse-set.js";

/** A map from whole numbers, with the order and the costs of a `SparseSet`. */
export class SparseMap<Value> implements Iterable<[number, Value]> {
  readonly #keys = new SparseSet();
  readonly #values: Value[] = [];

  constructor(entries: Iterable<readonly [number, Value]> = []) {
    for (const entry of checkIterable(entries, "entries")) {
      checkIterable(entry, "each entry");
      this.set(...entry);
    }
  }

  get size(): number {
    return this.#keys.size;
  }

  has(key: number): boolean {
    return this.#keys.has(key);
  }

  get(key: number): Value | undefined {
    const place = this.#keys.indexOf(key);
    return place < 0 ? undefined : this.#values[place];
  }

  set(key: number, value: Value): this {
    this.#values[this.#keys.add(key).indexOf(key)] = value;
    return this;
  }

  /** Whether it was there. */
  delete(key: number): boolean {
    const place = this.#keys.indexOf(key);
    if (place < 0) return false;
    this.#values[place] = this.#values[this.size - 1];
    this.#values.pop();
    return this.#keys.delete(key);
  }

  clear(): void {
    this.#keys.clear();
    this.#values.length = 0;
  }

  keys(): IterableIterator<number> {
    return this.#keys[Symbol.iterator]();
  }

  *values(): IterableIterator<Value> {
    for (const key of this.#keys) yield this.get(key) as Value;
  }

  *[Symbol.iterator](): IterableIterator<[number, Value]> {
    for (const key of this.#keys) yield [key, this.get(key) as Value];
  }
}
