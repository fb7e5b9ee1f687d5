// A part of the heap that JavaScript views. All views share one buffer, so it is they that hold their
// range: one that is kept then never shows what another table or world has put there.
import type { ArrayKind, Region } from "../engine.js";
import type { Heap } from "./heap.js";

/** Below this, the garbage of a world is weight enough. */
const MIN_WEIGHT = 4096;
/** So much sets off a collection by itself. */
const MAX_WEIGHT = 128 << 20;

export const finalizers = new FinalizationRegistry<() => void>((finalize) => finalize());

export class Range implements Region {
  /** Never touched. It tells the collector what there is to gain. */
  readonly weight: ArrayBuffer | undefined;
  isLent = false;

  /** `free` is called once it has been released or collected. */
  constructor(
    private readonly heap: Heap,
    private readonly address: number,
    readonly byteLength: number,
    private readonly free: () => void,
  ) {
    if (byteLength >= MIN_WEIGHT) this.weight = new ArrayBuffer(Math.min(byteLength, MAX_WEIGHT));
    finalizers.register(this, free, this);
  }

  array<T>(Kind: ArrayKind<T>, start: number, length: number): T {
    const { buffer, byteOffset } = this.heap.bytes(this.address, this.byteLength);
    return new (viewsOf(Kind))(this, buffer, byteOffset + start, length) as T;
  }

  release(): void {
    if (!this.isLent && finalizers.unregister(this)) this.free();
  }
}

type Views = new (range: Range, buffer: ArrayBufferLike, offset: number, length: number) => object;

const views = new Map<unknown, Views>();
const LEND = Symbol();

export const isInHeap = (view: ArrayBufferView): boolean => LEND in view;
export const lend = (view: ArrayBufferView & { [LEND]?(): void }): void => view[LEND]?.();

function viewsOf(Kind: ArrayKind<unknown>): Views {
  const known = views.get(Kind);
  if (known !== undefined) return known;
  class View extends (Kind as Uint8ArrayConstructor)<ArrayBufferLike> {
    readonly #range: Range;

    constructor(range: Range, buffer: ArrayBufferLike, byteOffset: number, length: number) {
      super(buffer, byteOffset, length);
      this.#range = range;
    }

    [LEND](): void {
      this.#range.isLent = true;
    }

    /** It is how a user gets one row of a `t.buffer`, so it lends. */
    override subarray(start?: number, end?: number): View {
      const { buffer, byteOffset, length } = super.subarray(start, end);
      this[LEND]();
      return new View(this.#range, buffer, byteOffset, length);
    }
  }
  // `slice` and `map` then make ordinary arrays.
  Object.defineProperty(View.prototype, "constructor", { value: Kind });
  views.set(Kind, View);
  return View;
}
