// A term is made once. `write(C)` and `not(C)` are kept on their definition, and have a number. A
// world finds a query by a trie of those numbers, without looking at the terms.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { type Entry, QueryCache } from "../model/query-cache.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import { Packed } from "../schema/info.js";
import { Shape } from "../schema/shape.js";
import { spellingOf, Trie } from "../schema/spellings.js";
import type { Listener } from "../store/listeners.js";
import { LiveQuery, LiveReader } from "./query.js";
import { Selection } from "./selection.js";

/** Ticks and frames. */
const PASSES_PER_SWEEP = 1024;

type Cache = QueryCache<LiveQuery>;

function targetsOf({ leaves, accesses }: Shape): number[] {
  const ofLeaves = leaves.map((it) => ("target" in it ? it.target() : 0));
  return [...ofLeaves, ...accesses.map((it) => it.target)].filter((target) => target !== 0);
}

/** A world's queries, one for each structure. */
export class Queries {
  readonly #byKey = this.#newCache();
  /** Those of them that have been asked for in definitions, pairs and terms that are made once. */
  #bySpelling = new Trie<Entry<LiveQuery>>();
  /** A query with a `where` is kept only as long as its function, which may be made anew each call. */
  readonly #byFunction = new WeakMap<object, Cache>();
  /** The keys of the queries about each target, and the cache that holds each. */
  readonly #byTarget = new Map<number, Map<string, WeakRef<Cache> | undefined>>();
  #passes = 0;

  /** Listens only while a query is about a target, since despawns are faster without. */
  readonly #mourner: Listener = {
    despawned: (entity) => this.#forget(entity),
    restored: () => {
      for (const target of this.#byTarget.keys())
        if (!this.storage.entities.isAlive(target)) this.#forget(target as Entity);
    },
  };

  constructor(private readonly storage: TrackedStorage) {
    storage.listeners.add({
      passEnded: () => {
        if (++this.#passes % PASSES_PER_SWEEP === 0) this.#byKey.sweep();
      },
    });
  }

  get size(): number {
    return this.#byKey.size;
  }

  /** As `of`, and quicker for terms that have been asked for before. */
  ofTerms(terms: readonly unknown[]): LiveQuery {
    let place: Trie<Entry<LiveQuery>> | undefined = this.#bySpelling;
    for (let at = 0; at < terms.length && place !== undefined; at++) {
      const spelling = spellingOf(terms[at]);
      place = spelling ? place.after(spelling.id) : this.#afterPair(place, terms[at]);
    }
    let entry = place?.value;
    if (entry === undefined || this.storage.mirror.disposed) {
      entry = this.#entryOf(new Shape([...terms]));
      if (place !== undefined) place.value = entry;
    }
    entry.isWanted = true;
    return entry.query;
  }

  #afterPair(place: Trie<Entry<LiveQuery>>, term: unknown) {
    const { info, target = 0 } = (term instanceof Packed && term.pair) || {};
    if (info === undefined || (target !== 0 && !this.#byTarget.has(target))) return undefined;
    return place.after(-1 - info.serial).after(target);
  }

  of(shape: Shape): LiveQuery {
    return this.#entryOf(shape).query;
  }

  #entryOf(shape: Shape): Entry<LiveQuery> {
    this.storage.mirror.checkOpen();
    const known = this.#byKey.get(shape.key);
    if (known !== undefined) return known;
    if (shape.hasChanges) {
      const message = "added, changed and removed need a position: use world.reader, or a system";
      throw new EcsError("INVALID_QUERY", message);
    }
    const accepts = shape.leaves.find((leaf) => leaf.test === "where")?.accepts;
    const weak = accepts && (this.#byFunction.get(accepts) ?? this.#newCache());
    const held = weak?.get(shape.key);
    if (held !== undefined) return held;

    const cache = weak ?? this.#byKey;
    const query =
      cache.revive(shape.key) ?? new LiveQuery(new Selection(this.storage, shape), this);
    const targets = targetsOf(shape);
    const isCached = targets.every((target) => this.storage.entities.isAlive(target));
    if (accepts || !isCached) LiveQuery.selectionOf(query).freeWhenCollected();
    if (!isCached) return { query, isWanted: true };
    if (accepts && weak) this.#byFunction.set(accepts, weak);
    const entry = cache.set(shape.key, query);
    for (const target of targets) {
      const keys = this.#byTarget.get(target) ?? new Map();
      this.#byTarget.set(target, keys.set(shape.key, weak && new WeakRef(weak)));
      this.storage.listeners.add(this.#mourner);
    }
    return entry;
  }

  reader(shape: Shape): LiveReader {
    this.storage.mirror.checkOpen();
    this.storage.comparison.flushIfIdle();
    return new LiveReader(new Selection(this.storage, shape));
  }

  #newCache(): Cache {
    return new QueryCache<LiveQuery>((query) => {
      const selection = LiveQuery.selectionOf(query);
      selection.freeWhenCollected();
      this.#unlist(selection.shape);
    });
  }

  /** Drops the queries about an entity that has died. Those that are still held go on working. */
  #forget(target: Entity): void {
    const keys = this.#byTarget.get(target);
    if (keys === undefined) return;
    for (const [key, weak] of keys) {
      const cache = weak === undefined ? this.#byKey : weak.deref();
      const query = cache?.get(key)?.query;
      if (query === undefined) continue;
      const selection = LiveQuery.selectionOf(query);
      selection.release();
      cache?.delete(key);
      this.#unlist(selection.shape);
    }
    this.#byTarget.delete(target);
    this.storage.listeners.toggle(this.#mourner, this.#byTarget.size > 0);
  }

  /** For a query that is no longer kept. */
  #unlist(shape: Shape): void {
    this.#bySpelling = new Trie();
    for (const target of targetsOf(shape)) {
      const keys = this.#byTarget.get(target);
      if (keys?.delete(shape.key) && keys.size === 0) this.#byTarget.delete(target);
      this.storage.listeners.toggle(this.#mourner, this.#byTarget.size > 0);
    }
  }
}
