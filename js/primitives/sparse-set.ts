import { checkIterable, checkNumber } from "../schema/errors/index.js";
import { checkKey, isKey } from "./keys.js";

const PAGE_BITS = 10;
const PAGE_MASK = (1 << PAGE_BITS) - 1;

/** A set of whole numbers, packed for iteration. Deleting one moves the last into its place. */
export class SparseSet implements Iterable<number> {
  readonly #keys: number[] = [];
  /** A place counts only if `#keys` agrees, so these are never cleared. */
  readonly #pages: (Int32Array | undefined)[] = [];

  constructor(keys: Iterable<number> = []) {
    for (const key of checkIterable(keys, "keys")) this.add(key);
  }

  get size(): number {
    return this.#keys.length;
  }

  /** Its place in the order of iteration, or -1. */
  indexOf(key: number): number {
    const page = isKey(key) ? this.#pages[key >>> PAGE_BITS] : undefined;
    if (page === undefined) return -1;
    const place = page[key & PAGE_MASK];
    return place < this.#keys.length && this.#keys[place] === key ? place : -1;
  }

  /** The key at a place. */
  at(place: number): number | undefined {
    return this.#keys.at(checkNumber(place, "a place"));
  }

  has(key: number): boolean {
    return this.indexOf(key) >= 0;
  }

  add(key: number): this {
    checkKey(key);
    if (!this.has(key)) this.#put(key | 0, this.#keys.length);
    return this;
  }

  /** Whether it was there. */
  delete(key: number): boolean {
    const place = this.indexOf(key);
    if (place < 0) return false;
    const last = this.#keys.pop() as number;
    if (last !== key) this.#put(last, place);
    return true;
  }

  clear(): void {
    this.#keys.length = 0;
  }

  /** The key that it has just given may be deleted. */
  *[Symbol.iterator](): IterableIterator<number> {
    const keys = this.#keys;
    for (let place = 0; place < keys.length; ) {
      const key = keys[place];
      yield key;
      if (keys[place] === key) place++;
    }
  }

  #put(key: number, place: number): void {
    const page = this.#pages[key >>> PAGE_BITS] ?? new Int32Array(PAGE_MASK + 1);
    this.#pages[key >>> PAGE_BITS] = page;
    page[key & PAGE_MASK] = place;
    this.#keys[place] = key;
  }
}
