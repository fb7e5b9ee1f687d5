import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon } from "../../host/addon.js";
import { NO_BYTES, newBytes } from "../snapshot/bytes.js";
import type { Saver } from "../snapshot/saver.js";
import { Jumps } from "./jumps.js";
import { type PastStore, PastStores } from "./past-stores.js";

export type NativeHistory = InstanceType<typeof addon.History>;

/** The states of a world's last ticks, each with a note of its keeper's. All its histories share one. */
export class Ring<Note = unknown> {
  /** The last tick that it holds. */
  newest = -1;
  readonly jumps = new Jumps();
  #native: NativeHistory | undefined;
  /** One for each tick, oldest first. */
  #notes: Note[] = [];
  readonly #stores: PastStores;
  /** Memory for a snapshot, while nobody is using it. */
  #scratch: Uint8Array = NO_BYTES;
  #scratchUsedIn = 0;
  /** How far back each history reaches, and the furthest of those. */
  readonly #reaches = new Map<object, number>();
  #reach = -1;

  constructor(
    live: TrackedStorage,
    private readonly saver: Saver,
  ) {
    this.#stores = new PastStores(live, (tick, use) => this.withSnapshot(tick, "", use));
    live.listeners.add({
      teleported: (tick, entity) => {
        if (this.isKept) this.jumps.note(tick, entity);
      },
    });
  }

  get oldest(): number {
    return this.newest - this.#notes.length + 1;
  }

  get isKept(): boolean {
    return this.#reach >= 0;
  }

  holds(tick: number): boolean {
    return tick >= this.oldest && tick <= this.newest;
  }

  isKeptFor(history: object): boolean {
    return this.#reaches.has(history);
  }

  /** Without `ticks`, that history ends. */
  keepFor(history: object, ticks?: number): void {
    if (ticks === undefined) this.#reaches.delete(history);
    else this.#reaches.set(history, ticks);
    this.#reach = Math.max(-1, ...this.#reaches.values());
    if (!this.isKept) this.clear();
  }

  noteOf(tick: number): Note {
    return this.#notes[tick - this.oldest];
  }

  storeOf(tick: number): PastStore {
    return this.#stores.of(tick, this.newest);
  }

  /** Lends a tick's snapshot, with these commands in it. */
  withSnapshot<T>(tick: number, commands: string, use: (bytes: Uint8Array) => T): T {
    const write = (out: Uint8Array) => (this.#native as NativeHistory).write(tick, commands, out);
    let scratch = this.#scratch;
    this.#scratch = NO_BYTES;
    const length = write(scratch);
    if (length > scratch.length || length * 4 < scratch.length) {
      scratch = newBytes(Math.min(length + Math.ceil(length / 8), Math.max(length, 2 ** 31)));
      write(scratch);
    }
    try {
      return use(scratch.subarray(0, length));
    } finally {
      [this.#scratch, this.#scratchUsedIn] = [scratch, this.newest];
    }
  }

  /**
   * Keeps the present as this tick. `noteOf` may fill in the note of the tick that is forgotten for
   * it. If anything fails, no tick is held.
   */
  capture(tick: number, noteOf: (old: Note | undefined) => Note): void {
    if (tick !== this.newest + 1) this.clear();
    const notes = this.#notes;
    let old: Note | undefined;
    while (notes.length > this.#reach) old = notes.shift();
    this.newest = tick - 1;
    try {
      const note = noteOf(old);
      this.#native ??= new addon.History();
      this.saver.capture(this.#native, tick - notes.length);
      notes.push(note);
    } catch (thrown) {
      this.clear();
      throw thrown;
    } finally {
      this.newest = tick;
    }
    if (this.#scratchUsedIn < this.oldest) this.#scratch = NO_BYTES;
    this.#keep(this.oldest, tick);
  }

  forgetAfter(tick: number): void {
    this.#notes.length -= this.newest - tick;
    this.newest = tick;
    this.#keep(this.oldest, tick);
    try {
      this.#native?.forgetAfter(tick);
    } catch (thrown) {
      this.clear();
      throw thrown;
    }
  }

  /** Takes the history of a restored snapshot, which waits until the next tick for someone to keep it. */
  load(native: NativeHistory | undefined, notes: Note[], tick: number): void {
    this.clear();
    [this.#native, this.#notes, this.newest] = [native, notes, tick];
  }

  clear(): void {
    this.#native?.clear();
    this.#notes = [];
    this.#scratch = NO_BYTES;
    this.#keep(0, -1);
  }

  #keep(oldest: number, newest: number): void {
    this.#stores.keep(oldest, newest);
    this.jumps.keep(oldest, newest);
  }
}
