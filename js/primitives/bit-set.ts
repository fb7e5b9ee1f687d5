import { checkIterable, expected } from "../schema/errors/index.js";
import { checkKey, isKey } from "./keys.js";

const MAX_WORDS = 2 ** 26;

function bitsIn(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/**
 * A set of whole numbers, one bit for each up to the largest.
 *
 * Keys are below 2³¹, so use an entity's `indexOf`. It iterates in rising order.
 */
export class BitSet implements Iterable<number> {
  #words = new Int32Array(0);

  constructor(keys: Iterable<number> = []) {
    for (const key of checkIterable(keys, "keys")) this.add(key);
  }

  /** Counted when asked. */
  get size(): number {
    return this.#words.reduce((sum, word) => sum + bitsIn(word), 0);
  }

  has(key: number): boolean {
    return isKey(key) && (this.#word(key >>> 5) & (1 << key)) !== 0;
  }

  add(key: number): this {
    checkKey(key);
    this.#reserve((key >>> 5) + 1);
    this.#words[key >>> 5] |= 1 << key;
    return this;
  }

  /** Whether it was there. */
  delete(key: number): boolean {
    if (!this.has(key)) return false;
    this.#words[key >>> 5] &= ~(1 << key);
    return true;
  }

  clear(): void {
    this.#words.fill(0);
  }

  clone(): BitSet {
    return new BitSet().or(this);
  }

  /** Adds what the other has. */
  or(other: BitSet): this {
    const theirs = checked(other).#words;
    this.#reserve(theirs.findLastIndex((word) => word !== 0) + 1);
    for (let at = 0; at < this.#words.length; at++) this.#words[at] |= other.#word(at);
    return this;
  }

  /** Keeps only what the other has too. */
  and(other: BitSet): this {
    checked(other);
    for (let at = 0; at < this.#words.length; at++) this.#words[at] &= other.#word(at);
    return this;
  }

  /** Deletes what the other has. */
  andNot(other: BitSet): this {
    checked(other);
    for (let at = 0; at < this.#words.length; at++) this.#words[at] &= ~other.#word(at);
    return this;
  }

  /** Whether it has all that the other has. */
  contains(other: BitSet): boolean {
    return checked(other).#words.every((word, at) => (word & ~this.#word(at)) === 0);
  }

  overlaps(other: BitSet): boolean {
    return checked(other).#words.some((word, at) => (word & this.#word(at)) !== 0);
  }

  equals(other: BitSet): boolean {
    return this.contains(other) && other.contains(this);
  }

  /** In rising order. It sees changes that lie ahead of it. */
  *[Symbol.iterator](): IterableIterator<number> {
    for (let key = 0; key >>> 5 < this.#words.length; ) {
      const ahead = this.#words[key >>> 5] >>> key;
      if (ahead === 0) key += 32 - (key & 31);
      else {
        key += 31 - Math.clz32(ahead & -ahead);
        yield key++;
      }
    }
  }

  #word(at: number): number {
    return at < this.#words.length ? this.#words[at] : 0;
  }

  #reserve(words: number): void {
    if (words <= this.#words.length) return;
    const grown = new Int32Array(Math.min(Math.max(words, 2 * this.#words.length), MAX_WORDS));
    grown.set(this.#words);
    this.#words = grown;
  }
}

function checked(other: BitSet): BitSet {
  if (other instanceof BitSet) return other;
  throw expected("expected a BitSet", other);
}
