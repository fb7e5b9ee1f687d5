import type { World } from "../../index.js";
import { Scan } from "./scan.js";

const MAX_SEARCHES = 4;
/** What took a millisecond is not done again for this many, so looking takes a small share of the thread. */
export const REST = 20;

interface Listing {
  /** The last scan that finished, or the first while that is under way. */
  shown: Scan;
  newest: Scan;
  isStale: boolean;
}

/** The results of the latest searches, which are brought up to date between ticks. */
export class Listings {
  /** The one asked for last comes last. */
  readonly #bySearch = new Map<string, Listing>();
  #turn: ReturnType<typeof setImmediate> | undefined;

  constructor(private readonly world: World) {}

  /** Never waits: in a large world it gives what has been found so far. */
  of(search: string): Scan {
    let listing = this.#bySearch.get(search);
    if (listing === undefined || this.#isDue(listing)) {
      const newest = new Scan(this.world, search);
      newest.slice();
      listing = {
        shown: newest.isDone ? newest : (listing?.shown ?? newest),
        newest,
        isStale: false,
      };
    }
    this.#bySearch.delete(search);
    this.#bySearch.set(search, listing);
    const [oldest] = this.#bySearch.keys();
    if (this.#bySearch.size > MAX_SEARCHES) this.#bySearch.delete(oldest);
    this.#turn ??= setImmediate(this.#goOn);
    if (listing.shown.error !== undefined) throw listing.shown.error;
    return listing.shown;
  }

  /** Whether a newer result than that of `of` is on its way. */
  isUpdating(search: string): boolean {
    const listing = this.#bySearch.get(search);
    return listing !== undefined && (listing.isStale || !listing.newest.isDone);
  }

  /** For a change that whoever is looking expects to see. */
  outdate(): void {
    for (const listing of this.#bySearch.values()) listing.isStale = true;
  }

  clear(): void {
    this.#bySearch.clear();
  }

  #isDue({ newest, isStale }: Listing): boolean {
    return newest.isDone && (isStale || performance.now() - newest.endedAt >= newest.cost * REST);
  }

  readonly #goOn = (): void => {
    const listing = [...this.#bySearch.values()].findLast(({ newest }) => !newest.isDone);
    this.#turn = listing && setImmediate(this.#goOn);
    listing?.newest.slice();
    if (listing?.newest.isDone) listing.shown = listing.newest;
  };
}
