// Calls into the core, and the JavaScript values that it knows by number during one.
import type { Instance } from "./instance.js";
import { isInHeap } from "./range.js";

/** Any number but 0 will do, since there is one environment. */
export const ENV = 1;
export const UNDEFINED = 1;
/** A call's values start with `this`, the number of arguments, its data, and then the arguments. */
export const [RECEIVER, COUNT, DATA, ARGUMENTS, MAX_ARGUMENTS] = [0, 1, 2, 3, 6];

/** Heap memory that lasts for one call, and the array that it is a copy of. */
interface Loan {
  readonly address: number;
  readonly length: number;
  readonly original: Uint8Array | undefined;
  isWritten: boolean;
}

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype);

/** What a typed array really has. A subclass can claim anything, and the core would believe it. */
export const slotOf = <Key extends keyof Uint8Array>(
  array: Uint8Array,
  key: Key,
): Uint8Array[Key] => Reflect.get(TYPED_ARRAY, key, array);

export class Calls {
  readonly values: unknown[] = [undefined, undefined];
  /** What the running call is to throw. */
  pending: { readonly error: unknown } | undefined;
  #top = this.values.length;
  #depth = 0;
  /** Stays set if the stack had no room even for recovering, which the next call then does. */
  #isCutShort = false;
  readonly #loans: Loan[] = [];

  constructor(private readonly instance: Instance) {}

  add(value: unknown): number {
    this.values[this.#top] = value;
    return this.#top++;
  }

  functionOf(pointer: number, data: number) {
    const [calls, callback] = [this, this.instance.callback(pointer)];
    return function (
      this: unknown,
      a: unknown,
      b: unknown,
      c: unknown,
      d: unknown,
      e: unknown,
      f: unknown,
    ) {
      const { values } = calls;
      const frame = calls.#top;
      values[frame + RECEIVER] = this;
      // biome-ignore lint/complexity/noArguments: a rest parameter would be allocated in every tick
      values[frame + COUNT] = arguments.length;
      values[frame + DATA] = data;
      values[frame + ARGUMENTS] = a;
      values[frame + ARGUMENTS + 1] = b;
      values[frame + ARGUMENTS + 2] = c;
      values[frame + ARGUMENTS + 3] = d;
      values[frame + ARGUMENTS + 4] = e;
      values[frame + ARGUMENTS + 5] = f;
      calls.#top += ARGUMENTS + MAX_ARGUMENTS;
      return calls.run(callback, frame);
    };
  }

  /** The values from `frame` on are let go afterwards. */
  run(callback: (env: number, frame: number) => number, frame: number): unknown {
    let result: unknown;
    if (this.#isCutShort) this.#recover(undefined);
    this.#depth++;
    try {
      result = this.values[callback(ENV, frame)];
    } catch (thrown) {
      this.pending = undefined;
      this.#isCutShort = this.#depth === 1;
      throw this.#isCutShort ? this.#recover(thrown) : thrown;
    } finally {
      while (this.#top > frame) this.values[--this.#top] = undefined;
      if (--this.#depth === 0 && this.#loans.length > 0) this.#endLoans();
    }
    const { pending } = this;
    if (pending === undefined) return result;
    this.pending = undefined;
    throw pending.error;
  }

  /** The address at which the core finds an array's bytes. */
  addressOf(array: Uint8Array): number {
    const buffer = slotOf(array, "buffer");
    const byteOffset = slotOf(array, "byteOffset");
    const byteLength = slotOf(array, "byteLength");
    if (byteLength === 0) return 0;
    if (isInHeap(array)) return byteOffset;
    return this.lend(byteLength, new Uint8Array(buffer, byteOffset, byteLength));
  }

  lend(length: number, original?: Uint8Array): number {
    const address = this.instance.allocate(length);
    this.#loans.push({ address, length, original, isWritten: false });
    if (original !== undefined) this.instance.heap.bytes(address, length).set(original);
    return address;
  }

  willWrite(address: number): void {
    const last = this.#loans.at(-1);
    if (last?.address === address) last.isWritten = true;
  }

  #recover(thrown: unknown): unknown {
    const error = this.instance.recover(thrown);
    this.#isCutShort = false;
    return error;
  }

  #endLoans(): void {
    for (const { address, length, original, isWritten } of this.#loans.splice(0)) {
      if (isWritten) original?.set(this.instance.heap.bytes(address, length));
      this.instance.exports.colonnade_free(address, length);
    }
  }

  freeing(address: number, bytes: number): () => void {
    return () => this.instance.exports.colonnade_free(address, bytes);
  }

  /** Made here, where it cannot hold what it waits for. */
  finalizer(pointer: number, data: number, hint: number): () => void {
    const finalize = this.instance.callback(pointer);
    return () => this.run((env) => finalize(env, data, hint), this.#top);
  }
}
