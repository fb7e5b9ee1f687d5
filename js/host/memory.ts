// The memory that a store shares with JavaScript.
import { engine, type NativeStore } from "./addon.js";
import type { ArrayKind, Region } from "./engine.js";

/** `length` elements from `start` bytes into the region or, without one, all that follow. */
export function arrayIn<T>(region: Region, Kind: ArrayKind<T>, start = 0, length?: number): T {
  const rest = Math.floor((region.byteLength - start) / Kind.BYTES_PER_ELEMENT);
  return engine.arrayIn(region, Kind, start, length ?? rest);
}

/** Buffers over a store's tables. A native call must not be handed one as its input. */
export const tableBuffers = new WeakSet<ArrayBufferLike>();

/** Before a user gets them. */
export function lendColumns(columns: Readonly<Record<string, ArrayBufferView>> | null): void {
  for (const name in columns) engine.lend(columns[name]);
}

type Part = "header" | "counts" | "entities" | "journal";

export class StoreMemory {
  readonly #parts = new Map<Part, Region>();

  constructor(private readonly store: NativeStore) {}

  header(): Region {
    return this.#replace("header", this.store.headerBuffer());
  }

  counts(): Region {
    return this.#replace("counts", this.store.countsBuffer());
  }

  entities(): Region {
    return this.#replace("entities", this.store.entitiesBuffer());
  }

  /** Replaces the journal, which must be empty. */
  journal(words: number): Region {
    return this.#replace("journal", this.store.resizeJournal(words));
  }

  index(component: number, byTarget: boolean): Region {
    return this.store.indexBuffer(component, byTarget);
  }

  table(id: number): Region {
    const buffer = this.store.tableBuffer(id);
    tableBuffers.add(buffer);
    return buffer;
  }

  release(): void {
    for (const region of this.#parts.values()) engine.release(region);
  }

  #replace(part: Part, region: Region): Region {
    const old = this.#parts.get(part);
    if (old !== undefined) engine.release(old);
    this.#parts.set(part, region);
    return region;
  }
}

/** Some bytes of a column, and a copy of them as they are now. */
export class SavedBytes {
  readonly live: Uint8Array;
  readonly copy: Uint8Array;

  /** The column is held, so that its memory stays its own. */
  constructor(
    readonly column: ArrayBufferView,
    start: number,
    length: number,
  ) {
    this.live = new Uint8Array(column.buffer, column.byteOffset + start, length);
    this.copy = this.live.slice();
  }

  get differ(): boolean {
    return !engine.areSameBytes(this.live, this.copy);
  }

  putBack(): void {
    this.live.set(this.copy);
  }
}
