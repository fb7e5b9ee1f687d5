import type { Saver } from "../snapshot/saver.js";
import { Frame } from "./frame.js";

/** The snapshots of a world's last ticks. All of its histories share one. */
export class Ring {
  /** The tick of the last frame. */
  newest = -1;
  /** Oldest first, and then those that are not in use. */
  readonly #frames: Frame[] = [];
  #count = 0;
  /** How far back each history reaches, and the furthest of those. */
  readonly #reaches = new Map<object, number>();
  #reach = -1;

  constructor(private readonly saver: Saver) {}

  get oldest(): number {
    return this.newest - this.#count + 1;
  }

  get isKept(): boolean {
    return this.#reach >= 0;
  }

  get frames(): Frame[] {
    return this.#frames.slice(0, this.#count);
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

  frameOf(tick: number): Frame {
    return this.#frames[tick - this.oldest];
  }

  /** Keeps the present as this tick, unless it is kept already. If that fails, no tick is held. */
  capture(tick: number): void {
    if (!this.isKept) {
      if (this.#count > 0) this.clear();
      return;
    }
    if (tick === this.newest && this.#count > 0) return;
    const frames = this.#frames;
    let count = tick === this.newest + 1 ? this.#count : 0;
    for (; count > this.#reach; count--) frames.push(frames.shift() as Frame);
    if (count === frames.length) frames.push(new Frame());
    while (frames.length > this.#reach + 1) frames.pop()?.dispose();
    this.newest = tick;
    this.#count = 0;
    frames[count].isUnpacked = false;
    this.saver.capture(frames[count]);
    this.#count = count + 1;
  }

  forgetAfter(tick: number): void {
    this.#count -= this.newest - tick;
    this.newest = tick;
  }

  /** Takes the history of a restored snapshot, which waits until the next tick for someone to keep it. */
  load(snapshots: readonly Uint8Array[], tick: number): void {
    this.clear();
    for (const bytes of snapshots)
      this.#frames.push(Object.assign(new Frame(), { room: bytes, length: bytes.length }));
    [this.newest, this.#count] = [tick, snapshots.length];
  }

  clear(): void {
    for (const frame of this.#frames.splice(0)) frame.dispose();
    this.#count = 0;
  }
}
