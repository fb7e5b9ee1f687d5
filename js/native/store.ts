import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { Mirror } from "./mirror.js";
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

const mirrors = new WeakMap<object, Mirror>();

/** The native object stays behind it, since a call on that would leave the mirror out of step. */
const StoreClass = class Store {
  constructor(mirror: unknown) {
    if (!(mirror instanceof Mirror)) {
      throw new EcsError("INVALID_ARGUMENT", "a Store comes with its world: use world.store");
    }
    mirrors.set(this, mirror);
  }

  get epoch(): number {
    return mirrorOf(this).change((native) => native.epoch);
  }

  tables(): TableInfo[] {
    return mirrorOf(this).change((native) => native.tables());
  }

  buffer(table: number | TableInfo): ArrayBuffer {
    const id = typeof table === "object" ? table?.id : table;
    if (typeof id !== "number") throw expected("expected an entry of tables(), or its id", table);
    const mirror = mirrorOf(this);
    mirror.isExposed = true;
    const buffer = mirror.change((native) => native.buffer(id));
    tableBuffers.add(buffer);
    return buffer;
  }
};

export const Store = StoreClass as unknown as abstract new () => Store;

export const storeOf = (mirror: Mirror): Store => new StoreClass(mirror);

export function mirrorOf(store: Store): Mirror {
  const mirror = mirrors.get(store);
  if (mirror === undefined) throw expected("expected a world's store", store);
  return mirror;
}
