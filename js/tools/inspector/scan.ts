import { type Entity, includeDisabled, indexOf, type World, where } from "../../index.js";
import { parseSearch, type Search } from "./search.js";

/** A scan lets go of the thread after this many milliseconds. */
const SLICE = 1;
const ENTITIES_IN_A_STEP = 128;
const ROOM_TO_GROW = 1.1;
const BUCKET_SIZE = 4096;

/** One pass over a world's entities, a slice at a time. Matches are kept in the order of their indexes. */
export class Scan {
  total = 0;
  /** From 0 to 1. */
  progress = 0;
  /** The milliseconds that it has taken. */
  cost = 0;
  /** When its last slice ended. */
  endedAt = 0;
  /** What reading an entity threw, which has ended it. */
  error: unknown;
  readonly #world: World;
  readonly #search: Search;
  readonly #buckets: { count: number; handles: Float64Array }[] = [];
  #steps: Iterator<void> | undefined = this.#run();

  constructor(world: World, text: string) {
    this.#world = world;
    this.#search = parseSearch(world, text);
  }

  get readings(): Search["readings"] {
    return this.#search.readings;
  }

  get isDone(): boolean {
    return this.#steps === undefined;
  }

  slice(): void {
    const start = performance.now();
    try {
      while (this.#steps !== undefined && performance.now() - start < SLICE)
        if (this.#steps.next().done) this.#steps = undefined;
    } catch (thrown) {
      this.error = thrown;
      this.#steps = undefined;
    }
    if (this.isDone) this.progress = 1;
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

  /** Yields wherever a slice may end. */
  *#run(): Iterator<void> {
    // The world keeps no query with a `where`, so searches leave nothing behind.
    const query = this.#world.query(where(this.#search.picksTable), includeDisabled());
    // Rows move between slices, so handles are copied in one go. Touching fresh memory is most
    // of what that would cost, and can be done before.
    let copy = new Float64Array(Math.ceil(query.count * ROOM_TO_GROW));
    for (let at = 0; at < copy.length; at += BUCKET_SIZE)
      yield void copy.fill(0, at, at + BUCKET_SIZE);
    if (query.count > copy.length) copy = new Float64Array(query.count);
    let length = 0;
    query.chunks((count, entities) => {
      copy.set(entities.subarray(0, count), length);
      length += count;
    });
    for (let at = 0; at < length; at += ENTITIES_IN_A_STEP) {
      this.progress = at / length;
      yield this.#considerAll(copy.subarray(at, Math.min(at + ENTITIES_IN_A_STEP, length)));
    }
  }

  #considerAll(entities: Float64Array): void {
    for (let at = 0; at < entities.length; at++) this.#consider(entities[at] as Entity);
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
