import { layout, natively } from "../native/addon.js";
import { allocate, copyAs } from "../native/allocate.js";
import type { Subscription } from "../native/comparison.js";
import type { ComponentState } from "../native/component-state.js";
import type { Storage } from "../native/storage.js";
import type { ColumnSet } from "../native/table-view.js";
import type { Leaf } from "../schema/conditions.js";
import { asEntities, type Entity, type EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { NativeQuery } from "./native-query.js";
import type { Shape } from "./shape.js";
import { takenRows } from "./spools.js";
import { matches, subjectOf } from "./subject.js";

const INTERESTS = { added: layout.interestAdded, changed: layout.interestChanged };

/** The rows that a query has picked. `src/bindings/queries.rs` says what `places` holds. */
export class Rows {
  count = 0;
  /** Walks that are going through it, under which it must not be overwritten. */
  walks = 0;
  readonly handles: EntityArray;
  readonly places: Int32Array;
  /** What the `removed` term gives: columns, or objects by entity. */
  lastValues: ColumnSet | Map<Entity, unknown> | undefined = undefined;

  constructor(capacity: number, stride: number) {
    this.handles = asEntities(allocate(Float64Array, capacity));
    this.places = allocate(Int32Array, capacity * stride);
  }
}

/** What a query's shape selects in one world. With change terms, it is one reader. */
export class Selection {
  /** One for each argument. */
  readonly states: ComponentState[];
  /** The words that each row has in `Rows.places`. */
  readonly stride: number;
  readonly #subscriptions = new Map<Leaf | "removed", Subscription>();
  /** For `removed` of an object component, the last objects. */
  readonly unseenObjects = new Map<Entity, unknown>();
  readonly #targeted: { target: () => number; was: number }[];
  #native: NativeQuery | undefined;
  #rows: Rows;
  #isCached = true;
  #isClosed = false;

  constructor(
    readonly storage: Storage,
    readonly shape: Shape,
  ) {
    const { components, comparison } = storage;
    this.states = shape.accesses.map(({ info }) => components.stateOf(info));
    this.stride =
      2 + shape.accesses.filter((it) => it.removed || it.info.storage !== "table").length;
    this.#rows = new Rows(0, this.stride);
    this.#targeted = shape.leaves.flatMap((it) =>
      "target" in it ? { target: it.target, was: 0 } : [],
    );
    const mentioned = [...shape.leaves, shape.hierarchy, shape.removed];
    for (const it of mentioned)
      if (it && "info" in it && !it.info.traits.hidden) components.stateOf(it.info);
    for (const leaf of shape.leaves) {
      if ((leaf.test !== "added" && leaf.test !== "changed") || this.#subscriptions.has(leaf))
        continue;
      this.#subscriptions.set(
        leaf,
        comparison.subscribe(components.stateOf(leaf.info), INTERESTS[leaf.test]),
      );
    }
    if (shape.removed !== undefined) {
      const state = components.stateOf(shape.removed.info);
      this.#subscriptions.set("removed", comparison.subscribe(state, layout.interestSpooled));
      state.objects?.lastValues.add(this.unseenObjects);
    }
  }

  get subscriptions(): Subscription[] {
    return [...this.#subscriptions.values()];
  }

  /** The store's side of it, up to date. */
  native(): NativeQuery {
    if (this.#native === undefined || this.#targeted.length > 0) this.#connect();
    const native = this.#native as NativeQuery;
    native.update();
    return native;
  }

  /** Frees the store's side. If the query is used again, that comes back for as long as it is held. */
  release(): void {
    this.#native?.free();
    this.#native = undefined;
    this.#isCached = false;
  }

  /** Ends a reader. */
  close(): void {
    this.#isClosed = true;
    this.release();
    for (const subscription of this.#subscriptions.values()) {
      subscription.state.objects?.lastValues.delete(this.unseenObjects);
      this.storage.comparison.unsubscribe(subscription);
    }
    this.#subscriptions.clear();
  }

  /** A walk `consumes` the changes that it selects by. */
  rows(consumes: boolean): Rows {
    const { mirror } = this.storage;
    const { id } = this.#current();
    const answer = mirror.selectRows(id, consumes);
    if (answer >= 0) return this.#rows;
    const count = ~answer;
    const { walks, handles } = this.#rows;
    if (walks > 0 || count > handles.length || count * 8 + 1024 < handles.length) {
      this.#rows = new Rows(count + (count >> 2), this.stride);
    }
    const rows = this.#rows;
    rows.count = count;
    natively(() => mirror.native.copyRows(id, rows.handles, rows.places));
    if (consumes) rows.lastValues = this.#takeLastValues();
    return rows;
  }

  /** The tables for `chunks`. A reader passes over those that have no change. */
  tablesToWalk(): readonly number[] {
    if (!this.shape.hasChanges) return this.native().tables;
    const { count, places } = this.rows(true);
    const tables = new Set<number>();
    for (let at = 0; at < count; at++) tables.add(places[at * this.stride]);
    return [...tables];
  }

  /** To be called when a walk or a kernel is about to write to whole tables. */
  openTables(at: number): void {
    const state = this.states[at];
    state.checkWritable();
    state.writeCount++;
    state.openedIn = this.storage.walks.serial;
    state.writes?.tables(this.#native?.id);
  }

  /** For a kernel over picked rows, which tells the store itself which ones they were. */
  openPicked(at: number): void {
    const state = this.states[at];
    state.checkWritable();
    state.writeCount++;
    if (state.writes !== undefined) state.writes.isDirty = true;
  }

  openRows(at: number, { count, handles }: Rows): void {
    const state = this.states[at];
    state.checkWritable();
    state.writeCount++;
    state.openedIn = this.storage.walks.serial;
    for (let row = 0; state.writes !== undefined && row < count; row++)
      state.writes.entity(handles[row]);
  }

  count(): number {
    if (this.shape.picksRows) {
      const answer = this.storage.mirror.selectRows(this.#current().id, false);
      return answer < 0 ? ~answer : answer;
    }
    const { tables } = this.native();
    const { counts } = this.storage.mirror;
    let count = 0;
    for (let at = 0; at < tables.length; at++) count += counts[tables[at]];
    return count;
  }

  first(): Entity | null {
    if (this.shape.picksRows) {
      const { count, handles } = this.rows(false);
      return count > 0 ? handles[0] : null;
    }
    const { mirror } = this.storage;
    const table = this.native().tables.find((id) => mirror.counts[id] > 0);
    return table === undefined ? null : mirror.table(table).entities(mirror.counts[table])[0];
  }

  entities(): EntityArray {
    if (this.shape.picksRows) {
      const { count, handles } = this.rows(false);
      return asEntities(copyAs(Float64Array, handles.subarray(0, count)));
    }
    const { mirror } = this.storage;
    const entities = asEntities(allocate(Float64Array, this.count()));
    let at = 0;
    for (const table of this.native().tables) {
      const count = mirror.counts[table];
      if (count > 0) entities.set(mirror.table(table).entities(count), at);
      at += count;
    }
    return entities;
  }

  has(entity: Entity): boolean {
    const { storage, shape } = this;
    if (shape.hasChanges || shape.hierarchy !== undefined) {
      const { count, handles } = this.rows(false);
      return handles.subarray(0, count).includes(entity);
    }
    const isAlive = (target: number) => storage.entities.isAlive(target);
    if (storage.entities.tableOf(entity) < 0) return false;
    return matches(storage, shape.condition, subjectOf(storage, entity), isAlive);
  }

  #current(): NativeQuery {
    if (this.shape.hasChanges) this.storage.flushIfIdle();
    return this.native();
  }

  #connect(): void {
    if (this.#isClosed) throw new EcsError("INVALID_ARGUMENT", "the reader has been disposed");
    if (this.#native !== undefined && this.#targeted.every(({ target, was }) => target() === was))
      return;
    for (const targeted of this.#targeted) targeted.was = targeted.target();
    this.#native?.free();
    this.#native = new NativeQuery(
      this.storage,
      this.shape,
      (it) => this.#subscriptions.get(it) as Subscription,
    );
    if (!this.#isCached) this.#native.freeWhenCollected();
  }

  #takeLastValues(): Rows["lastValues"] {
    const subscription = this.#subscriptions.get("removed");
    if (subscription === undefined) return undefined;
    if (subscription.state.objects === undefined) return takenRows(this.storage, subscription)[0];
    const objects = new Map(this.unseenObjects);
    this.unseenObjects.clear();
    return objects;
  }
}
