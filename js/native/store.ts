import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { addon, natively } from "./addon.js";

export interface ColumnInfo {
  component: string;
  field: string;
  /** The name of its constructor on `t`. */
  type: string;
  byteOffset: number;
}

export interface TableInfo {
  /** Its place in `tables()`. `compact()` numbers tables anew. */
  id: number;
  /** Names, sorted. */
  components: string[];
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

/** Buffers over a store's memory. A native call must not be handed one as its input. */
export const tableBuffers = new WeakSet<ArrayBufferLike>();

const BY_WORLD = Symbol();

export const StoreClass = class Store extends addon.Store {
  constructor(maxEntities: number, maxBytes: number, key: symbol) {
    if (key !== BY_WORLD) {
      throw new EcsError("INVALID_ARGUMENT", "a Store comes with its world: use world.store");
    }
    super(maxEntities, maxBytes);
  }

  override get epoch(): number {
    return natively(() => super.epoch);
  }

  override tables(): TableInfo[] {
    return natively(() => super.tables());
  }

  override checkInvariants(): void {
    natively(() => super.checkInvariants());
  }

  override buffer(table: number | TableInfo): ArrayBuffer {
    const id = typeof table === "object" ? table?.id : table;
    if (typeof id !== "number") throw expected("expected an entry of tables(), or its id", table);
    const buffer = natively(() => super.buffer(id));
    tableBuffers.add(buffer);
    return buffer;
  }
};

export const Store = StoreClass as unknown as abstract new () => Store;

export function newStore(maxEntities: number, maxBytes: number): InstanceType<typeof StoreClass> {
  return natively(() => new StoreClass(maxEntities, maxBytes, BY_WORLD));
}
