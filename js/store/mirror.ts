import { addon, layout, type NativeStore } from "../host/addon.js";
import { arrayIn, StoreMemory } from "../host/memory.js";
import { EcsError, isEcsError } from "../schema/errors/index.js";
import { Table } from "./table.js";

const { slotWords, wordLayout, wordSlotCapacity, wordTableCapacity, wordTables } = layout;
const { wordAlive, wordEager, wordFreeCount, wordFreeHead, wordJournalLength, wordSlots } = layout;
const { wordFirstGeneration, wordFreeRuns } = layout;

const NONE: Int32Array = new Int32Array(0);

export interface Limits {
  maxEntities: number;
  maxBytes: number;
  retention: number;
}

/** Sets an element without leaving a gap, which V8 would answer with a slow dictionary. */
export function put<T>(list: (NoInfer<T> | undefined)[], index: number, value: T): T {
  while (list.length < index) list.push(undefined);
  list[index] = value;
  return value;
}

/** JavaScript's views of a store's memory, and what keeps them current. */
export class Mirror {
  readonly native: NativeStore;
  readonly memory: StoreMemory;
  slots: Int32Array = NONE;
  freeRing: Int32Array = NONE;
  /** Each table's rows. */
  counts: Int32Array = NONE;

  // The header's counters. Between native calls they live here, where they cost less to reach.
  usedSlots = 0;
  alive = 0;
  freeHead = 0;
  freeCount = 0;
  freeRuns = 0;
  firstGeneration = 1;
  journalLength = 0;
  /** Whether a limit is in reach, so that each change must be applied at once. */
  eager = false;
  tableCount = 0;

  /** Whether the store has, or may have, changes that these views do not show yet. */
  pending = false;
  /** Moves whenever a row may have moved, or is about to, and when writes become refused. */
  version = 0;
  /** Moves when tables come or go. */
  tableSet = 0;
  /** Moves when tables get new numbers. */
  numbering = 0;
  /** Whether a user has taken a table's buffer, and so may write to it unannounced. */
  isExposed = false;
  /** Counts restores, after each of which a handle may stand for another entity. */
  restores = 0;
  disposed = false;
  #loss: EcsError | undefined;
  #layout = 0;
  #tables: (Table | undefined)[] = [];
  readonly #header: Int32Array;
  readonly #drain: () => void;
  #findPair: ReturnType<NativeStore["pairFinder"]> | undefined;
  #select: ReturnType<NativeStore["selector"]> | undefined;

  constructor({ maxEntities, maxBytes, retention }: Limits) {
    const native = new addon.Store(maxEntities, maxBytes, retention);
    this.native = native;
    this.memory = new StoreMemory(native);
    this.#header = arrayIn(this.memory.header(), Int32Array);
    this.#drain = native.drainer();
  }

  touch(): void {
    if (this.pending) return;
    this.pending = true;
    this.version++;
  }

  /** To be called before anything reads a table or an entity's place. */
  sync(): void {
    if (this.pending) this.#exchange(this.#drain);
  }

  /** Makes a native call that may move rows, replace buffers or bring a limit into reach. */
  change<T>(call: (native: NativeStore) => T): T {
    this.sync();
    this.touch();
    return this.#exchange(() => call(this.native));
  }

  /** Makes a native call that needs all to be current, and changes nothing. */
  look<T>(call: () => T): T {
    this.sync();
    return this.#exchange(call);
  }

  /** Makes a native call that changes only what readers will be told. */
  note<T>(call: (native: NativeStore) => T): T {
    try {
      return call(this.native);
    } catch (thrown) {
      throw this.failure(thrown);
    }
  }

  table(id: number): Table {
    return this.#tables[id] ?? put(this.#tables, id, new Table(this.native, this.memory, id));
  }

  findPair(relation: number, source: number, target: number): number {
    this.#findPair ??= this.native.pairFinder();
    return this.#findPair(relation, source, target);
  }

  selectRows(query: number, consumes: boolean): number {
    this.#select ??= this.native.selector();
    return this.#select(query, consumes);
  }

  compact(): void {
    this.sync();
    for (const table of this.#tables) table?.release();
    this.#forgetTables();
    this.change((native) => native.compact());
  }

  /** For the error of a native call that changes the store. A lost world is closed at once. */
  failure(thrown: unknown): unknown {
    if (isEcsError(thrown, "WORLD_LOST") && !this.disposed) {
      // A loop may still be running over its columns, so only finalizers may free them.
      this.#close();
      this.#loss = thrown;
    }
    return thrown;
  }

  checkOpen(): void {
    if (this.disposed)
      throw this.#loss ?? new EcsError("WORLD_DISPOSED", "the world has been disposed");
  }

  /** For a new rule on writes: the journal's last record, and a cursor that has written, would go on unchecked. */
  endShortcuts(): void {
    this.sync();
    this.version++;
  }

  /** From here on no entity is alive and every `sync` throws. */
  dispose(): void {
    const tables = this.#tables;
    this.#close();
    for (const table of tables) table?.release();
    this.memory.release();
  }

  #close(): void {
    this.touch();
    // Nothing more is written to the journal.
    this.disposed = this.eager = true;
    this.journalLength = 0;
    this.#loss = undefined;
    this.usedSlots = this.alive = this.freeCount = 0;
    this.slots = this.freeRing = this.counts = NONE;
    this.#forgetTables();
    this.native.dispose();
  }

  #exchange<T>(call: () => T): T {
    this.giveHeader();
    try {
      return call();
    } catch (thrown) {
      throw this.failure(thrown);
    } finally {
      this.takeHeader();
    }
  }

  /** To be called before a native call that drains the journal or settles handles. */
  giveHeader(): void {
    this.checkOpen();
    const header = this.#header;
    header[wordSlots] = this.usedSlots;
    header[wordAlive] = this.alive;
    header[wordFreeHead] = this.freeHead;
    header[wordFreeCount] = this.freeCount;
    header[wordFreeRuns] = Math.min(this.freeRuns, this.freeCount);
    header[wordJournalLength] = this.journalLength;
  }

  takeHeader(): void {
    if (this.disposed) return;
    const header = this.#header;
    this.usedSlots = header[wordSlots];
    this.alive = header[wordAlive];
    this.freeHead = header[wordFreeHead];
    this.freeCount = header[wordFreeCount];
    this.freeRuns = header[wordFreeRuns];
    this.firstGeneration = header[wordFirstGeneration];
    this.journalLength = 0;
    this.eager = header[wordEager] !== 0;
    this.pending = false;
    if (header[wordLayout] !== this.#layout) this.#refresh();
  }

  #refresh(): void {
    const { native, memory } = this;
    const header = this.#header;
    this.#layout = header[wordLayout];
    const capacity = header[wordSlotCapacity];
    if (capacity !== this.freeRing.length) {
      const region = memory.entities();
      this.slots = arrayIn(region, Int32Array, 0, capacity * slotWords);
      this.freeRing = arrayIn(region, Int32Array, this.slots.byteLength, capacity);
    }
    if (header[wordTables] !== this.tableCount) {
      this.tableCount = header[wordTables];
      this.tableSet++;
    }
    if (header[wordTableCapacity] !== this.counts.length)
      this.counts = arrayIn(memory.counts(), Int32Array);
    for (const id of native.takeReplacedTables()) {
      this.#tables[id]?.retire();
      this.#tables[id]?.release();
      if (id < this.#tables.length) this.#tables[id] = undefined;
    }
  }

  #forgetTables(): void {
    for (const table of this.#tables) table?.retire();
    this.#tables = [];
    this.numbering++;
    this.tableSet++;
  }
}
