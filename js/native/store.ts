import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { addon, type NativeStore, natively } from "./addon.js";
import { tableBuffers } from "./table-view.js";

export interface ColumnInfo {
  component: string;
  field: string;
  /** The name of its constructor on `t`. */
  type: string;
  /** The bytes of one row. */
  width: number;
  byteOffset: number;
}

export interface TableInfo {
  /** Its place in `tables()`. `compact()` numbers tables anew. */
  id: number;
  /** Names, sorted. */
  components: string[];
  /** Otherwise it holds the rows of one sparse component, relation or singleton. */
  archetype: boolean;
  count: number;
  /** The rows of each column. The handles are the buffer's first `capacity` doubles. */
  capacity: number;
  byteLength: number;
  columns: ColumnInfo[];
}

/** A world's native storage. */
export interface Store {
  /** Moves when a table's buffer is replaced. Buffers from before then may be stale. */
  readonly epoch: number;
  tables(): TableInfo[];
  /** A table's memory itself, not a copy. */
  buffer(table: number | TableInfo): ArrayBuffer;
}

export interface Limits {
  maxEntities: number;
  maxBytes: number;
  retention: number;
}

/** Makes a native call, once the store has all that JavaScript was holding for it. */
type Current = <T>(call: () => T, exposes?: boolean) => T;

const BY_WORLD = Symbol();

const StoreClass = class Store extends addon.Store {
  readonly #current: Current;

  constructor(limits: Limits, current: Current, key: symbol) {
    if (key !== BY_WORLD) {
      throw new EcsError("INVALID_ARGUMENT", "a Store comes with its world: use world.store");
    }
    super(limits.maxEntities, limits.maxBytes, limits.retention);
    this.#current = current;
  }

  override get epoch(): number {
    return this.#current(() => super.epoch);
  }

  override tables(): TableInfo[] {
    return this.#current(() => super.tables());
  }

  override checkInvariants(): void {
    this.#current(() => super.checkInvariants());
  }

  override buffer(table: number | TableInfo): ArrayBuffer {
    const id = typeof table === "object" ? table?.id : table;
    if (typeof id !== "number") throw expected("expected an entry of tables(), or its id", table);
    const buffer = this.#current(() => super.buffer(id), true);
    tableBuffers.add(buffer);
    return buffer;
  }
};

export const Store = StoreClass as unknown as abstract new () => Store;

export function newStore(limits: Limits, current: Current): NativeStore {
  return natively(() => new StoreClass(limits, current, BY_WORLD));
}
