// The packets that a replica can go back to, or take baselines from.
import { END, FORGOTTEN, NONE, PREVIOUS, START, type Version, type Versions } from "./versions.js";

/** Bounds the history of a server that sends many packets in one tick. */
const MAX_PACKETS_PER_TICK = 8;
/** For how many packets an unreliable connection may build on a version that has been replaced. */
const KEPT_PACKETS = 32;

/** What one packet does. Each version has the one that it replaces as its previous, and no slot has two. */
export interface Update {
  readonly tick: number;
  readonly sequence: number;
  /** Ascending by slot. Later packets name slots by their places here. */
  readonly filled: Int32Array;
  readonly emptied: readonly Version[];
  /** The slots whose entity was despawned, of those that were emptied. */
  readonly despawned: ReadonlySet<number>;
  /** Likewise, whose entity was predicted and never came to be. */
  readonly cancelled?: ReadonlySet<number>;
  /** Whether the past has nothing to do with it. */
  readonly isFresh: boolean;
  readonly isReliable: boolean;
}

interface Entry extends Pick<Update, "sequence" | "filled" | "emptied"> {
  tick: number;
  /** The position in the change log after it. */
  readonly structure: number;
}

export class PacketHistory {
  /** Oldest first. Nothing is known of the time before the first. */
  readonly #entries: Entry[] = [];
  /** The first that `at` reaches. */
  #reach = 0;

  constructor(
    private readonly versions: Versions,
    private readonly ticks: number,
    /** Is told of an empty version that has become too old to tell from none. */
    private readonly onLapsed: (version: Version) => void,
  ) {}

  get newestTick(): number {
    return this.#entries.at(-1)?.tick ?? 0;
  }

  get oldestTick(): number {
    return this.#entries.at(this.#reach)?.tick ?? 0;
  }

  asOf(tick: number): Entry | undefined {
    return this.#entries.findLast((it) => it.tick <= tick);
  }

  /** The tick of the first packet after this one, if any has come. */
  tickAfter(tick: number): number | undefined {
    return this.#entries.find((it) => it.tick > tick)?.tick;
  }

  filledIn(sequence: number): Int32Array | undefined {
    return this.#entries.findLast((it) => it.sequence === sequence)?.filled;
  }

  add({ tick, sequence, filled, emptied, isFresh, isReliable }: Update, structure: number): void {
    const entries = this.#entries;
    for (let at = entries.length - 1; at >= 0 && entries[at].tick > tick; at--)
      this.#backdate(entries[at], tick);
    entries.push({ tick, sequence, filled, emptied, structure });
    if (entries.length === 1) this.#forgetBefore(entries[0]);
    const most = isFresh ? 1 : 1 + this.ticks * MAX_PACKETS_PER_TICK;
    this.#reach = Math.max(this.#reach, entries.length - most);
    while (this.#reach + 1 < entries.length && entries[this.#reach + 1].tick <= tick - this.ticks)
      this.#reach++;
    const mayBuildOn = !isReliable && !isFresh;
    for (; this.#reach > 0; this.#reach--) {
      if (mayBuildOn && sequence - entries[1].sequence < KEPT_PACKETS) break;
      entries.shift();
      this.#forgetBefore(entries[0]);
    }
  }

  /** For a packet whose tick a rollback has undone, and not yet reached again. */
  #backdate(entry: Entry, tick: number): void {
    const { cells } = this.versions;
    entry.tick = tick;
    for (const version of [...entry.filled, ...entry.emptied]) {
      cells[version + END] = tick;
      if (((cells[version + START] - tick) | 0) > 0) cells[version + START] = tick;
    }
  }

  #forgetBefore({ filled, emptied }: Entry): void {
    for (let at = 0; at < filled.length; at++) this.#forgetPrevious(filled[at]);
    for (const version of emptied) {
      this.#forgetPrevious(version);
      this.onLapsed(version);
    }
  }

  #forgetPrevious(version: Version): void {
    const previous = this.versions.cells[version + PREVIOUS];
    if (previous > NONE) this.versions.free(previous);
    this.versions.cells[version + PREVIOUS] = FORGOTTEN;
  }
}
