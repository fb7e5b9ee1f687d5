// The core's memory. It is a shared one, though no other thread has it: growing an ordinary one would
// detach every view. Only posting it would need the page to be isolated.
//
// Its memory is shared, with nobody. Growing an ordinary one detaches every view, and a resizable
// buffer is missing from Node 20 and WebKit. Only posting a shared memory needs an isolated page.
// All views have one buffer, so it is they that keep a retired block from being used again. A block
// that no user has viewed is freed at once.
import type { ArrayKind } from "../engine.js";

/** 4 GiB, of which only the addresses are taken at first. */
const MAX_PAGES = 1 << 16;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A phone may refuse so many addresses. */
function reserve(initial: number, maximum = MAX_PAGES): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial, maximum, shared: true });
  } catch (thrown) {
    if (!(thrown instanceof RangeError) || maximum < 2 * initial) throw thrown;
    return reserve(initial, maximum / 2);
  }
}

/** Addresses come from the core as signed numbers. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  #size = 0;
  #bytes!: Uint8Array;
  #words!: Int32Array;
  #doubles!: Float64Array;

  constructor(pages: number) {
    this.memory = reserve(pages);
  }

  #reach(end: number): void {
    if (end <= this.#size) return;
    const { buffer } = this.memory;
    this.#size = buffer.byteLength;
    this.#bytes = new Uint8Array(buffer);
    this.#words = new Int32Array(buffer);
    this.#doubles = new Float64Array(buffer);
  }

  word(address: number): number {
    this.#reach((address >>> 0) + 4);
    return this.#words[address >>> 2];
  }

  /** The core gives null for what it does not want. */
  setWord(address: number, value: number): void {
    this.#reach((address >>> 0) + 4);
    if (address !== 0) this.#words[address >>> 2] = value;
  }

  setByte(address: number, value: number): void {
    this.#reach((address >>> 0) + 1);
    this.#bytes[address >>> 0] = value;
  }

  setDouble(address: number, value: number): void {
    this.#reach((address >>> 0) + 8);
    this.#doubles[address >>> 3] = value;
  }

  array<T>(Kind: ArrayKind<T>, address: number, length: number): T {
    this.#reach((address >>> 0) + length * Kind.BYTES_PER_ELEMENT);
    return new Kind(this.#bytes.buffer, address >>> 0, length);
  }

  bytes(address: number, length: number): Uint8Array {
    return this.array(Uint8Array, address, length >>> 0);
  }

  text(address: number, length: number): string {
    return decoder.decode(this.bytes(address, length).slice());
  }

  /** ASCII, up to a zero. */
  name(address: number): string {
    let name = "";
    for (let at = address >>> 0; ; at++) {
      this.#reach(at + 1);
      if (this.#bytes[at] === 0) return name;
      name += String.fromCharCode(this.#bytes[at]);
    }
  }
}
