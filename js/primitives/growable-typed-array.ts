import { checkInteger, checkNumber, expected, refuseExtra } from "../schema/errors/index.js";
import { isNumberArray, type NumberArray } from "../schema/fields/codec.js";

const MAX_LENGTH = 2 ** 29;
const FIRST_CAPACITY = 16;

/** A list of numbers in a typed array that doubles when it is full. */
export class GrowableTypedArray<Items extends NumberArray> implements Iterable<number> {
  readonly #Array: new (
    length: number,
  ) => Items;
  #items: Items;
  #length = 0;

  /** Takes a constructor such as `Float32Array`. */
  constructor(
    TypedArray: { readonly prototype: Items; new (length: number): unknown },
    capacity = FIRST_CAPACITY,
  ) {
    const isTyped = typeof TypedArray === "function" && "BYTES_PER_ELEMENT" in TypedArray;
    if (!isTyped || !isNumberArray(new TypedArray(0)))
      throw expected("expected the class of a typed array of numbers", TypedArray);
    this.#Array = TypedArray as new (length: number) => Items;
    this.#items = new this.#Array(checkInteger(capacity, "capacity", 0, MAX_LENGTH));
  }

  get length(): number {
    return this.#length;
  }

  get capacity(): number {
    return this.#items.length;
  }

  get(index: number): number {
    return this.#items[this.#checked(index)];
  }

  set(index: number, value: number): void {
    this.#items[this.#checked(index)] = checkNumber(value, "a value");
  }

  /** Gives the new length. */
  push(value: number): number;
  push(value: number, extra?: unknown, next?: unknown): number {
    if (extra !== undefined) refuseExtra("push", "call it for each value", extra, next);
    checkNumber(value, "a value");
    if (this.#length === this.#items.length) this.reserve(this.#length + 1);
    this.#items[this.#length] = value;
    return ++this.#length;
  }

  pop(): number | undefined {
    return this.#length > 0 ? this.#items[--this.#length] : undefined;
  }

  /** Gives the value, and moves the last into its place. */
  swapRemove(index: number): number {
    const value = this.get(index);
    this.#items[index] = this.#items[--this.#length];
    return value;
  }

  /** New elements are 0. */
  resize(length: number): void {
    this.reserve(length);
    this.#items.fill(0, this.#length, length);
    this.#length = length;
  }

  reserve(length: number): void {
    if (checkInteger(length, "the length", 0, MAX_LENGTH) <= this.capacity) return;
    const grown = new this.#Array(Math.min(Math.max(length, 2 * this.capacity), MAX_LENGTH));
    grown.set(this.view());
    this.#items = grown;
  }

  clear(): void {
    this.#length = 0;
  }

  /** The elements in place, until the list next grows. */
  view(): Items {
    return this.#items.subarray(0, this.#length) as Items;
  }

  *[Symbol.iterator](): IterableIterator<number> {
    for (let index = 0; index < this.#length; index++) yield this.#items[index];
  }

  #checked(index: number): number {
    if (Number.isInteger(index) && index >= 0 && index < this.#length) return index;
    throw expected(`expected an index below the length of ${this.#length}`, index);
  }
}
