import { type Entity, indexOf } from "../schema/entity.js";

/** With more writes than this between two looks, copying everything again costs little more. */
const MOST = 4096;

const MOST_OPENINGS = 64;

/** One component's latest writes: the entity indexes of those by handle, and the queries of the others. */
export class RecentWrites {
  /** How many there have been. */
  count = 0;
  readonly #ring = new Int32Array(MOST);

  /** How often a query has opened its tables or rows for writing. */
  openings = 0;
  readonly #queries: number[] = [];

  noteOpening(query: number): void {
    this.#queries[this.openings++ % MOST_OPENINGS] = query;
  }

  /** The queries since `openings` had this value, each once, if they are all known. */
  openedSince(openings: number): number[] | undefined {
    if (this.openings - openings > MOST_OPENINGS) return undefined;
    const queries: number[] = [];
    for (let at = openings; at < this.openings; at++) {
      const query = this.#queries[at % MOST_OPENINGS];
      if (!queries.includes(query)) queries.push(query);
    }
    return queries;
  }

  note(entity: Entity): void {
    this.#ring[this.count++ & (MOST - 1)] = indexOf(entity);
  }

  /** Whether those since `count` had this value are all known. */
  reachesBack(count: number): boolean {
    return this.count - count <= MOST;
  }

  indexAt(count: number): number {
    return this.#ring[count & (MOST - 1)];
  }
}
