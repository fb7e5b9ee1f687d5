import type { Storage } from "../native/storage.js";
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { LiveQuery, LiveReader } from "./query.js";
import { Selection } from "./selection.js";
import type { Shape } from "./shape.js";

/** A world's queries, one for each structure. */
export class Queries {
  readonly #byKey = new Map<string, LiveQuery>();
  /** A query with a `where` is kept only as long as its function, which may be made anew each call. */
  readonly #byFunction = new WeakMap<object, Map<string, LiveQuery>>();
  /** The keys of the queries about each target. */
  readonly #byTarget = new Map<number, Set<string>>();

  constructor(
    private readonly storage: Storage,
    /** Told whether any query is about a target, and so whether `forget` must be called. */
    private readonly onTargets: (areThere: boolean) => void,
  ) {}

  get size(): number {
    return this.#byKey.size;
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
    const terms = [
      ...shape.leaves.map((it) => ("target" in it ? it.target() : 0)),
      ...shape.accesses.map((it) => it.target),
    ];
    const targets = terms.filter((target) => target !== 0);
    if (accepts && weak) this.#byFunction.set(accepts, weak.set(shape.key, query));
    if (accepts || !targets.every((target) => this.storage.entities.isAlive(target))) {
      selection.release();
      return query;
    }
    this.#byKey.set(shape.key, query);
    for (const target of targets) {
      this.#byTarget.set(target, (this.#byTarget.get(target) ?? new Set<string>()).add(shape.key));
      this.onTargets(true);
    }
    return query;
  }

  reader(shape: Shape): LiveReader {
    this.storage.mirror.checkOpen();
    this.storage.flushIfIdle();
    return new LiveReader(new Selection(this.storage, shape));
  }

  forgetDead(): void {
    for (const target of this.#byTarget.keys())
      if (!this.storage.entities.isAlive(target)) this.forget(target as Entity);
  }

  /** Drops the queries about an entity that has died. Those that are still held go on working. */
  forget(target: Entity): void {
    const keys = this.#byTarget.get(target);
    if (keys === undefined) return;
    for (const key of keys) {
      const query = this.#byKey.get(key);
      if (query === undefined) continue;
      const selection = LiveQuery.selectionOf(query);
      selection.release();
      this.#byKey.delete(key);
      for (const leaf of selection.shape.leaves) {
        if ("target" in leaf && leaf.target() !== target)
          this.#byTarget.get(leaf.target())?.delete(key);
      }
    }
    this.#byTarget.delete(target);
    this.onTargets(this.#byTarget.size > 0);
  }
}
