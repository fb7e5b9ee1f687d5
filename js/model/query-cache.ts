import { WeakValues } from "../schema/weak-values.js";

const MIN_SWEPT = 256;

export interface Entry<Query> {
  readonly query: Query;
  /** To be set whenever it is asked for. Each sweep clears it. */
  isWanted: boolean;
}

/**
 * Queries by key. One that has not been asked for between two sweeps lasts only as long as someone
 * holds it, so equal terms give the same query to all who could tell.
 */
export class QueryCache<Query extends object> {
  readonly #kept = new Map<string, Entry<Query>>();
  readonly #idle = new WeakValues<Query>();
  #sweepAt = MIN_SWEPT;

  /** `onIdle` hears of each query that is no longer kept alive. */
  constructor(private readonly onIdle?: (query: Query) => void) {}

  get size(): number {
    return this.#kept.size + this.#idle.size;
  }

  get(key: string): Entry<Query> | undefined {
    const entry = this.#kept.get(key);
    if (entry !== undefined) entry.isWanted = true;
    return entry;
  }

  /** Takes out an idle one, to be `set` again. */
  revive(key: string): Query | undefined {
    return this.#idle.take(key);
  }

  set(key: string, query: Query): Entry<Query> {
    if (this.#kept.size >= this.#sweepAt) this.sweep();
    const entry = { query, isWanted: true };
    this.#kept.set(key, entry);
    return entry;
  }

  delete(key: string): void {
    this.#kept.delete(key);
  }

  sweep(): void {
    for (const [key, entry] of this.#kept) {
      if (entry.isWanted) entry.isWanted = false;
      else {
        this.#kept.delete(key);
        this.#idle.set(key, entry.query);
        this.onIdle?.(entry.query);
      }
    }
    this.#sweepAt = MIN_SWEPT + this.#kept.size + (this.#kept.size >> 2);
  }
}
