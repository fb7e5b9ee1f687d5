import { EcsError } from "../schema/errors.js";
import { layout, type NativeStore, natively, translate } from "./addon.js";
import { TableView } from "./table-view.js";

const { slotWords, wordLayout, wordSlotCapacity, wordTables } = layout;
const NONE: Int32Array = new Int32Array(0);

/** Sets an element without leaving a gap, which V8 would answer with a slow dictionary. */
export function put<T>(list: (T | undefined)[], index: number, value: T): T {
  while (list.length < index) list.push(undefined);
  list[index] = value;
  return value;
}

/** JavaScript's views of a store's memory, and what keeps them current. */
export class Mirror {
  header: Int32Array;
  slots: Int32Array = NONE;
  freeRing: Int32Array = NONE;
  /** Each table's rows. */
  counts: Int32Array = NONE;
  /** Whether the store has, or may have, changes that these views do not show yet. */
  pending = false;
  /** Moves whenever a row may have moved, or is about to. */
  version = 0;
  /** Moves when tables come or go. */
  tableSet = 0;
  disposed = false;
  #layout = 0;
  #tableCount = 0;
  #tables: (TableView | undefined)[] = [];
  readonly #drain: () => void;

  constructor(readonly native: NativeStore) {
    this.header = new Int32Array(natively(() => native.headerBuffer()));
    this.#drain = native.drainer();
  }

  touch(): void {
    if (this.pending) return;
    this.pending = true;
    this.version++;
  }

  /** To be called before anything reads a table or an entity's place. */
  sync(): void {
    if (this.pending) this.#catchUp();
  }

  /** Makes a native call that may move rows or replace buffers. */
  change<T>(call: (native: NativeStore) => T): T {
    this.sync();
    this.touch();
    try {
      return natively(() => call(this.native));
    } finally {
      this.sync();
    }
  }

  table(id: number): TableView {
    return this.#tables[id] ?? put(this.#tables, id, new TableView(this.native, id));
  }

  compact(): void {
    this.sync();
    this.#forgetTables();
    this.change((native) => native.compact());
  }

  checkOpen(): void {
    if (this.disposed) throw new EcsError("WORLD_DISPOSED", "the world has been disposed");
  }

  /** From here on no entity is alive and every `sync` throws. */
  dispose(): void {
    this.touch();
    this.disposed = true;
    this.header = new Int32Array(this.header.length);
    this.slots = this.freeRing = this.counts = NONE;
    this.#forgetTables();
    this.native.dispose();
  }

  #catchUp(): void {
    this.checkOpen();
    try {
      this.#drain();
    } catch (thrown) {
      throw translate(thrown);
    } finally {
      this.pending = false;
      if (this.header[wordLayout] !== this.#layout) natively(() => this.#refresh());
    }
  }

  #refresh(): void {
    const { header, native } = this;
    this.#layout = header[wordLayout];
    const capacity = header[wordSlotCapacity];
    if (capacity !== this.freeRing.length) {
      const buffer = native.entitiesBuffer();
      this.slots = new Int32Array(buffer, 0, capacity * slotWords);
      this.freeRing = new Int32Array(buffer, this.slots.byteLength, capacity);
    }
    if (header[wordTables] !== this.#tableCount) {
      this.#tableCount = header[wordTables];
      this.tableSet++;
      if (this.#tableCount > this.counts.length)
        this.counts = new Int32Array(native.countsBuffer());
    }
    for (const id of native.takeReplacedTables()) {
      this.#tables[id]?.retire();
      if (id < this.#tables.length) this.#tables[id] = undefined;
    }
  }

  #forgetTables(): void {
    for (const table of this.#tables) table?.retire();
    this.#tables = [];
    this.tableSet++;
  }
}
