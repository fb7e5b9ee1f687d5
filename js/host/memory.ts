// The memory that a store shares with JavaScript.
import type { NativeStore } from "./addon.js";

/** Each of the addon's is a buffer of its own. Nothing above this folder relies on that. */
export interface Region {
  readonly buffer: ArrayBuffer;
  readonly byteOffset: number;
  readonly byteLength: number;
}

interface ArrayKind<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** `length` elements from `start` bytes into the region or, without one, all that follow. */
export function arrayIn<T>(region: Region, Kind: ArrayKind<T>, start = 0, length?: number): T {
  const rest = Math.floor((region.byteLength - start) / Kind.BYTES_PER_ELEMENT);
  return new Kind(region.buffer, region.byteOffset + start, length ?? rest);
}

/** Buffers over a store's tables. A native call must not be handed one as its input. */
export const tableBuffers = new WeakSet<ArrayBufferLike>();

const whole = (buffer: ArrayBuffer): Region => ({
  buffer,
  byteOffset: 0,
  byteLength: buffer.byteLength,
});

export const memoryOf = (store: NativeStore) => ({
  header: () => whole(store.headerBuffer()),
  counts: () => whole(store.countsBuffer()),
  entities: () => whole(store.entitiesBuffer()),
  /** Replaces the journal, which must be empty. */
  journal: (words: number) => whole(store.resizeJournal(words)),
  index: (component: number, byTarget: boolean) => whole(store.indexBuffer(component, byTarget)),
  table(id: number) {
    const buffer = store.tableBuffer(id);
    tableBuffers.add(buffer);
    return whole(buffer);
  },
});

export type StoreMemory = ReturnType<typeof memoryOf>;

/** Some bytes of a column, and a copy of them as they are now. */
export class SavedBytes {
  readonly live: Uint8Array;
  readonly copy: Uint8Array;

  constructor({ buffer, byteOffset }: ArrayBufferView, start: number, length: number) {
    this.live = Buffer.from(buffer, byteOffset + start, length);
    this.copy = Buffer.from(this.live);
  }

  get differ(): boolean {
    return Buffer.compare(this.live, this.copy) !== 0;
  }

  putBack(): void {
    this.live.set(this.copy);
  }
}
