// The Rust core, as a host has loaded it.
import type * as Binding from "../../binding/index.cjs";

export interface ArrayKind<T> {
  new (length: number): T;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** Memory of the core's that JavaScript may view. Until it is released, any view keeps it valid. */
export interface Region {
  readonly byteLength: number;
}

export interface Engine {
  readonly host: "native" | "wasm";
  readonly binding: typeof Binding;
  arrayIn<T>(region: Region, Kind: ArrayKind<T>, start: number, length: number): T;
  /** To be called before a user gets a view, which then stays harmless however long it is kept. */
  lend(view: ArrayBufferView): void;
  /** No view of it will be used again, unless one has been lent. A finalizer would come late. */
  release(region: Region): void;
  /** Zeros that the core reads and writes in place when it is given them. */
  exchangeArray<T>(Kind: ArrayKind<T>, length: number): T;
  /** Whether an ordinary array of this size leaves the core the memory that it must not lack. */
  canAllocate(bytes: number): boolean;
  areSameBytes(a: Uint8Array, b: Uint8Array): boolean;
}

/** A browser's entry points fill this before the rest of the package loads. */
export const chosen: { engine?: Engine } = {};
