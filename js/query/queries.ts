import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import { Packed } from "../schema/info.js";
import { Shape } from "../schema/shape.js";
import { spellingOf, Trie } from "../schema/spellings.js";
import type { Listener } from "../store/listeners.js";
import { LiveQuery, LiveReader } from "./query.js";
import { Selection } from "./selection.js";

type Cache = Map<string, LiveQuery>;

function targetsOf({ leaves, accesses }: Shape): number[] {
  const ofLeaves = leaves.map((it) => ("target" in it ? it.target() : 0));
  return [...ofLeaves, ...accesses.map((it) => it.target)].filter((target) => target !== 0);
}

/** A world's queries, one for each structure. */
export class Queries {
  readonly #byKey = new Map<string, LiveQuery>();
  /** Those of them that have been asked for in definitions, pairs and terms that are made once. */
  #bySpelling = new Trie<LiveQuery>();
  /** A query with a `where` is kept only as long as its function, which may be made anew each call. */
  readonly #byFunction = new WeakMap<object, Cache>();
  /** The keys of the queries about each target, and the cache that holds each. */
  readonly #byTarget = new Map<number, Map<string, WeakRef<Cache> | undefined>>();

  /** Listens only while a query is about a target, since despawns are faster without. */
  readonly #mourner: Listener = {
    despawned: (entity) => this.#forget(entity),
    restored: () => {
      for (const target of this.#byTarget.keys())
        if (!this.storage.entities.isAlive(target)) this.#forget(target as Entity);
    },
  };

  constructor(private readonly storage: TrackedStorage) {}

  get size(): number {
    return this.#byKey.size;
  }

  /** As `of`, and quicker for terms that have been asked for before. */
  ofTerms(terms: readonly unknown[]): LiveQuery {
    let place: Trie<LiveQuery> | undefined = this.#bySpelling;
    for (let at = 0; at < terms.length && place !== undefined; at++) {
      const spelling = spellingOf(terms[at]);
      place = spelling ? place.after(spelling.id) : this.#afterPair(place, terms[at]);
    }
    if (place?.value !== undefined && !this.storage.mirror.disposed) return place.value;
    const query = this.of(new Shape([...terms]));
    if (place !== undefined) place.value = query;
    return query;
  }

  #afterPair(place: Trie<LiveQuery>, term: unknown): Trie<LiveQuery> | undefined {
    const { info, target = 0 } = (term instanceof Packed && term.pair) || {};
    if (info === undefined || (target !== 0 && !this.#byTarget.has(target))) return undefined;
    return place.after(-1 - info.id).after(target);
  }

  of(shape: Shape): LiveQuery {
    this.storage.mirror.checkOpen();
    const known = this.#byKey.get(shape.key);
    if (known !== undefined) return known;
    if (shape.hasChanges) {
      const message = "added, changed and removed need a position: use world.reader, or a system";
      throw new EcsError("INVALID_QUERY", message);
    }
    const accepts = shape.leaves.find((leaf) => leaf.test === "where")?.accepts;
    const weak = accepts && (this.#byFunction.get(accepts) ?? new Map<string, LiveQuery>());
    const held = weak?.get(shape.key);
    if (held !== undefined) return held;

    const selection = new Selection(this.storage, shape);
    const query = new LiveQuery(selection, this);
    const targets = targetsOf(shape);
    const isCached = targets.every((target) => this.storage.entities.isAlive(target));
    if (accepts || !isCached) selection.release();
    if (!isCached) return query;
    if (accepts && weak) this.#byFunction.set(accepts, weak);
    (weak ?? this.#byKey).set(shape.key, query);
    for (const target of targets) {
      const keys = this.#byTarget.get(target) ?? new Map();
      this.#byTarget.set(target, keys.set(shape.key, weak && new WeakRef(weak)));
      this.storage.listeners.add(this.#mourner);
    }
    return query;
  }

  reader(shape: Shape): LiveReader {
    this.storage.mirror.checkOpen();
    this.storage.comparison.flushIfIdle();
    return new LiveReader(new Selection(this.storage, shape));
  }

  /** Drops the queries about an entity that has died. Those that are still held go on working. */
  #forget(target: Entity): void {
    const keys = this.#byTarget.get(target);
    if (keys === undefined) return;
    this.#bySpelling = new Trie();
    for (const [key, weak] of keys) {
      const cache = weak === undefined ? this.#byKey : weak.deref();
      const query = cache?.get(key);
      if (query === undefined) continue;
      const selection = LiveQuery.selectionOf(query);
      selection.release();
      cache?.delete(key);
      for (const other of targetsOf(selection.shape))
        if (other !== target) this.#byTarget.get(other)?.delete(key);
    }
    this.#byTarget.delete(target);
    this.storage.listeners.toggle(this.#mourner, this.#byTarget.size > 0);
  }
}
