import {
  type Entity,
  type EntityArray,
  includeDisabled,
  indexOf,
  type World,
  where,
} from "../index.js";
import { parseSearch, type Search } from "./search.js";

/** The longest that a scan holds the thread, in milliseconds. */
const SLICE = 1;
const ENTITIES_BETWEEN_CLOCK_READS = 64;
const BUCKET_SIZE = 4096;

/** One pass over a world's entities, a slice at a time. Matches are kept in the order of their indexes. */
export class Scan {
  total = 0;
  /** The milliseconds that it has taken. */
  cost = 0;
  /** When its last slice ended. */
  endedAt = 0;
  /** What reading an entity threw, which has ended it. */
  error: unknown;
  readonly #world: World;
  readonly #search: Search;
  readonly #buckets: { count: number; handles: Float64Array }[] = [];
  #candidates: EntityArray | undefined;
  #next = 0;

  constructor(world: World, text: string) {
    const start = performance.now();
    this.#world = world;
    this.#search = parseSearch(world, text);
    // The world keeps no query with a `where`, so searches leave nothing behind.
    this.#candidates = world.query(where(this.#search.picksTable), includeDisabled()).entities();
    this.cost = performance.now() - start;
  }

  get isDone(): boolean {
    return this.#candidates === undefined;
  }

  /** From 0 to 1. */
  get progress(): number {
    return this.#candidates === undefined ? 1 : this.#next / this.#candidates.length;
  }

  slice(): void {
    const start = performance.now();
    const candidates = this.#candidates ?? [];
    try {
      do {
        const end = Math.min(this.#next + ENTITIES_BETWEEN_CLOCK_READS, candidates.length);
        for (; this.#next < end; this.#next++) this.#consider(candidates[this.#next]);
      } while (this.#next < candidates.length && performance.now() - start < SLICE);
    } catch (thrown) {
      this.error = thrown;
    }
    if (this.#next >= candidates.length || this.error !== undefined) this.#candidates = undefined;
    this.endedAt = performance.now();
    this.cost += this.endedAt - start;
  }

  matches(offset: number, count: number): Entity[] {
    const found: number[] = [];
    let skip = offset;
    for (const bucket of this.#buckets) {
      if (bucket === undefined || found.length === count) continue;
      if (skip < bucket.count) {
        const present = bucket.handles.filter((handle) => handle !== 0);
        found.push(...present.subarray(skip, skip + count - found.length));
      }
      skip = Math.max(0, skip - bucket.count);
    }
    return found as Entity[];
  }

  #consider(entity: Entity): void {
    if (!this.#world.isAlive(entity) || !this.#search.picksEntity(entity)) return;
    const index = indexOf(entity);
    const at = Math.floor(index / BUCKET_SIZE);
    this.#buckets[at] ??= { count: 0, handles: new Float64Array(BUCKET_SIZE) };
    this.#buckets[at].handles[index % BUCKET_SIZE] = entity;
    this.#buckets[at].count++;
    this.total++;
  }
}
