// The memory for versions. A version is a slot's contents from one packet on.
import { INDEXES } from "../../schema/entity.js";
import { type Blobs, Layout } from "./layouts.js";

/** Where it starts among the cells. A packet makes new ones, so it can fail half way. */
export type Version = number;
/** The first cells are a version that has nothing. */
export const NONE: Version = 0;
/** In place of the previous version, once that has been forgotten. */
export const FORGOTTEN: Version = -1;

// A version's cells. Ticks and sequence numbers are cut to 32 bits, so only their differences count.
export const SLOT = 0;
/** 0 if the slot is empty. */
export const GENERATION = 1;
export const LAYOUT = 2;
export const PREVIOUS = 3;
export const SEQUENCE = 4;
/** The packet's, and how long after the baseline's that was. */
export const TICK = 5;
export const SPAN = 6;
/** The ticks between which the previous version turns into this one. */
export const START = 7;
export const END = 8;
/** Counts the changes across which nothing is blended. */
export const JUMPS = 9;
export const BLOBS = 10;
/** The words follow, and then by how much each differs from its baseline's. */
export const WORDS = 11;

/** The slot that carries the singletons. */
export const SINGLETONS = 0;
export const slotOf = (entity: number): number => (entity & (INDEXES - 1)) + 1;

const NO_BLOBS: Blobs = [];

export class Versions {
  /** Another array once it has grown. */
  cells = new Int32Array(256);
  readonly layouts = [new Layout(0, [])];
  #end = WORDS;
  /** By their number of words: the first that is free, whose `PREVIOUS` is the next. */
  readonly #free: Version[] = [];
  readonly #blobs: Blobs[] = [NO_BLOBS];
  readonly #freeBlobs: number[] = [];

  /** All but its layout and its blobs has yet to be written. */
  make({ id, words }: Layout): Version {
    let version = words < this.#free.length ? this.#free[words] : NONE;
    if (version === NONE) version = this.#append(words);
    else this.#free[words] = this.cells[version + PREVIOUS];
    this.cells[version + LAYOUT] = id;
    this.cells[version + BLOBS] = 0;
    return version;
  }

  free(version: Version): void {
    const { cells } = this;
    const { words } = this.layouts[cells[version + LAYOUT]];
    const blobs = cells[version + BLOBS];
    if (blobs !== 0) {
      this.#blobs[blobs] = NO_BLOBS;
      this.#freeBlobs.push(blobs);
    }
    cells[version + PREVIOUS] = this.#free[words];
    this.#free[words] = version;
  }

  /** 0 for an empty slot. */
  handleOf(version: Version): number {
    const generation = this.cells[version + GENERATION];
    return generation === 0 ? 0 : generation * INDEXES + this.cells[version + SLOT] - 1;
  }

  slotOf(version: Version): number {
    return this.cells[version + SLOT];
  }

  layoutOf(version: Version): Layout {
    return this.layouts[this.cells[version + LAYOUT]];
  }

  previousOf(version: Version): Version {
    return Math.max(NONE, this.cells[version + PREVIOUS]);
  }

  blobsOf(version: Version): Blobs {
    return this.#blobs[this.cells[version + BLOBS]];
  }

  setBlobs(version: Version, blobs: Blobs): void {
    const place = this.#freeBlobs.pop() ?? this.#blobs.length;
    this.#blobs[place] = blobs;
    this.cells[version + BLOBS] = place;
  }

  #append(words: number): Version {
    const version = this.#end;
    const end = version + WORDS + 2 * words;
    if (end > this.cells.length) {
      const cells = new Int32Array(end + (end >>> 1));
      cells.set(this.cells);
      this.cells = cells;
    }
    while (this.#free.length <= words) this.#free.push(NONE);
    this.#end = end;
    return version;
  }
}
