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
  /**
   * A table's memory itself, not a copy.
   *
   * An old one is safe to touch, but belongs to no table. Never write its handles, and never detach
   * or transfer it. From then on, whatever watches that table compares all of it every time.
   */
  buffer(table: number | TableInfo): ArrayBuffer;
}
