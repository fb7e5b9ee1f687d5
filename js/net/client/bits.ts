// The part of a packet that is counted in bits, highest first. `src/replication/bits.rs` writes it.
import { damaged, type Input } from "./input.js";

/** A number with more leading zeros than this gives its length instead. */
const MOST_ZEROS = 6;
const LENGTH_BITS = 5;
/** Room for a record that runs over the end, before that is found. */
const SPARE_WORDS = 2;

/** Each number comes as its lowest 32 bits, with a sign. */
export class Bits {
  readonly length: number;
  readonly #words: Int32Array;
  #at = 0;

  constructor(input: Input, byteCount: number) {
    const bytes = input.borrow(byteCount);
    const words = new Int32Array((byteCount >>> 2) + 1 + SPARE_WORDS);
    let at = 0;
    for (; at + 4 <= byteCount; at += 4)
      words[at >>> 2] =
        (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
    for (; at < byteCount; at++) words[at >>> 2] |= bytes[at] << (24 - 8 * (at & 3));
    this.#words = words;
    this.length = 8 * byteCount;
  }

  /** Past the end there are only zeros, so once for each record is enough. */
  checkWithin(): void {
    if (this.#at > this.length) throw damaged("ends too early");
  }

  /** Apart from those that fill the last byte. */
  get isFinished(): boolean {
    return this.length - this.#at < 8;
  }

  flag(): boolean {
    const at = this.#at++;
    return this.#words[at >>> 5] << (at & 31) < 0;
  }

  /** From 0 to 32 bits. */
  take(count: number): number {
    const bits = count === 0 ? 0 : (this.#peek() >>> (32 - count)) | 0;
    this.#at += count;
    return bits;
  }

  /** One that is likely below 2^`order`. */
  number(order: number): number {
    const ahead = this.#peek();
    const zeros = Math.clz32(ahead);
    if (zeros >= MOST_ZEROS) return this.#longNumber(order);
    const length = 2 * zeros + order + 1;
    this.#at += length;
    return ((ahead >>> (32 - length)) - (1 << order)) | 0;
  }

  upTo(max: number, order: number, what: string): number {
    const value = this.number(order) >>> 0;
    if (value > max) throw damaged(`has ${value} as ${what}, where at most ${max} can be`);
    return value;
  }

  /** One of any size. */
  sized(): number {
    if (!this.flag()) return 0;
    const top = this.take(LENGTH_BITS);
    return (1 << top) | this.take(top);
  }

  #peek(): number {
    const word = this.#at >>> 5;
    const shift = this.#at & 31;
    return (this.#words[word] << shift) | ((this.#words[word + 1] >>> 1) >>> (31 - shift));
  }

  #longNumber(order: number): number {
    this.#at += MOST_ZEROS;
    const top = MOST_ZEROS + this.take(LENGTH_BITS) + order;
    if (top > 32) throw damaged("has a number that is too large");
    return ((top === 32 ? 0 : 1 << top) + this.take(top) - (1 << order)) | 0;
  }
}

export const unzigzagWord = (word: number): number => (word >>> 1) ^ -(word & 1);
