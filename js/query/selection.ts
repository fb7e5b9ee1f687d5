import type { TrackedStorage } from "../changes/tracked-storage.js";
import { allocate, allocateExchange, copyAs } from "../host/allocate.js";
import { matches } from "../model/matches.js";
import { asEntities, type Entity, type EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import type { Shape } from "../schema/shape.js";
import type { ComponentState } from "../store/component-state.js";
import { othersIn, subjectOf } from "../store/subject.js";
import { ChangeCursor, type LastValues } from "./change-cursor.js";
import { NativeQuery } from "./native-query.js";

/** The rows that a query has picked. `src/bindings/queries.rs` says what `places` holds. */
export class Rows {
  count = 0;
  /** Iterations that are going through it, under which it must not be overwritten. */
  iterations = 0;
  readonly handles: EntityArray;
  readonly places: Int32Array;
  lastValues: LastValues | undefined = undefined;

  constructor(capacity: number, stride: number) {
    this.handles = asEntities(allocateExchange(Float64Array, capacity));
    this.places = allocateExchange(Int32Array, capacity * stride);
  }
}

/** What a query's shape selects in one world. With change terms, it is one reader. */
export class Selection {
  /** One for each argument. */
  readonly states: ComponentState[];
  /** The words that each row has in `Rows.places`. */
  readonly stride: number;
  readonly cursor: ChangeCursor;
  readonly #targeted: { target: () => number; was: number }[];
  #native: NativeQuery | undefined;
  #rows: Rows;
  /** What it is sorted by, if its rows depend on nothing else but structure. */
  readonly #keys: ComponentState | undefined;
  #sortedBy: NativeQuery | undefined;
  #sortedAt = -1;
  #isCached = true;
  #isClosed = false;
  #lent: { entities: Float64Array; restores: number } | undefined;
  /** Iterations under way. One within another finds the changes taken, and must not take their place. */
  iterations = 0;
  /** Where a loop was when its callback threw: a row, or a place in its list of rows or tables. */
  stoppedAt = -1;

  constructor(
    readonly storage: TrackedStorage,
    readonly shape: Shape,
  ) {
    const { components } = storage;
    this.states = shape.accesses.map(({ info }) => components.stateOf(info));
    this.stride =
      2 + shape.accesses.filter((it) => it.removed || it.info.storage !== "table").length;
    this.#rows = new Rows(0, this.stride);
    this.#targeted = shape.leaves.flatMap((it) =>
      "target" in it ? { target: it.target, was: 0 } : [],
    );
    const mentioned = [...shape.leaves, shape.hierarchy, ...shape.removals];
    for (const it of mentioned)
      if (it && "info" in it && !it.info.traits.hidden) components.stateOf(it.info);
    this.#keys =
      shape.sort && !shape.hasChanges ? components.stateOf(shape.sort.field.component) : undefined;
    this.cursor = new ChangeCursor(storage, shape);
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

  /** For a query that no cache holds. */
  freeWhenCollected(): void {
    if (this.#isCached) this.#native?.freeWhenCollected();
    this.#isCached = false;
  }

  /** Ends a reader. */
  close(): void {
    this.#isClosed = true;
    this.release();
    this.cursor.close();
  }

  /** An iteration consumes the changes that it selects by. */
  rows(isIteration: boolean): Rows {
    const consumes = isIteration && this.iterations === 0;
    const { mirror } = this.storage;
    const native = this.#current();
    if (this.#isStillSorted(native)) return this.#rows;
    const { id } = native;
    const answer = mirror.selectRows(id, consumes);
    this.#sortedBy = undefined;
    if (answer < 0) this.#copyRows(id, ~answer, consumes);
    this.#noteSorted(native);
    return this.#rows;
  }

  #copyRows(id: number, count: number, consumes: boolean): void {
    const { iterations, handles } = this.#rows;
    if (iterations > 0 || count > handles.length || count * 8 + 1024 < handles.length)
      this.#rows = new Rows(count + (count >> 2), this.stride);
    const rows = this.#rows;
    rows.count = count;
    this.storage.mirror.native.copyRows(id, rows.handles, rows.places);
    if (consumes) rows.lastValues = this.cursor.takeLastValues();
  }

  /** The tables for a backend, which gets them all at once. */
  tablesToIterate(): readonly number[] {
    if (!this.shape.hasChanges) return this.native().tables;
    const rows = this.rows(true);
    const { restores } = this.storage.mirror;
    this.#lent = { entities: rows.handles.slice(0, rows.count), restores };
    return this.tablesOf(rows);
  }

  /** Nobody knows how far a backend that failed had come, so all the changes that it took wait again. */
  endRun(hasFailed: boolean): void {
    const lent = this.#lent;
    this.#lent = undefined;
    if (hasFailed && lent?.restores === this.storage.mirror.restores)
      this.cursor.putBack(lent.entities, undefined);
  }

  /** A reader's `chunks` passes over the tables that have no change. */
  tablesOf({ count, places }: Rows): number[] {
    const tables = new Set<number>();
    for (let at = 0; at < count; at++) tables.add(places[at * this.stride]);
    return [...tables];
  }

  /** The place in `rows` that follows the last one in this table. */
  endOfTable({ count, places }: Rows, table: number): number {
    let end = count;
    while (end > 0 && places[(end - 1) * this.stride] !== table) end--;
    return end;
  }

  /** The changes of the rows from `start` on, which the last iteration took, wait again. */
  putBack({ count, handles, lastValues }: Rows, start: number): void {
    if (this.iterations === 0 && start < count)
      this.cursor.putBack(handles.subarray(start, count), lastValues);
  }

  /** To be called when an iteration or a kernel is about to write to whole tables. */
  openTables(at: number): void {
    this.#open(at).writes?.tables(this.#native?.id);
  }

  openRows(at: number, { count, handles }: Rows): void {
    const state = this.#open(at);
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
    if (storage.entities.tableOf(entity) < 0) return false;
    return matches(shape.condition, subjectOf(storage, entity), othersIn(storage));
  }

  #open(at: number): ComponentState {
    const state = this.states[at];
    state.checkWritable();
    state.writeCount++;
    state.openedIn = this.storage.commandBuffer.serial;
    state.recentWrites?.noteOpening(this.#native?.id ?? 0);
    return state;
  }

  /** Otherwise the store reads every key, to see whether any has changed. */
  #isStillSorted(native: NativeQuery): boolean {
    const { mirror } = this.storage;
    if (native !== this.#sortedBy || mirror.isExposed) return false;
    return this.#sortedAt === mirror.version + (this.#keys as ComponentState).writeCount;
  }

  #noteSorted(native: NativeQuery): void {
    const { commandBuffer, mirror } = this.storage;
    const keys = this.#keys;
    if (keys === undefined) return;
    this.#sortedBy = keys.isOpenIn(commandBuffer) ? undefined : native;
    this.#sortedAt = mirror.version + keys.writeCount;
  }

  #current(): NativeQuery {
    if (this.shape.hasChanges) this.storage.comparison.flushIfIdle();
    return this.native();
  }

  #connect(): void {
    if (this.#isClosed) throw new EcsError("INVALID_ARGUMENT", "the reader has been disposed");
    if (this.#native !== undefined && this.#targeted.every(({ target, was }) => target() === was))
      return;
    for (const targeted of this.#targeted) targeted.was = targeted.target();
    this.#native?.free();
    this.#native = new NativeQuery(this.storage, this.shape, (it) => this.cursor.of(it));
    if (!this.#isCached) this.#native.freeWhenCollected();
  }
}
