import { borrow } from "../../host/loans.js";
import type { Chunk } from "../../schema/api/backend.js";
import { asEntities } from "../../schema/entity.js";
import { ARRAYS } from "../../schema/fields/codec.js";
import type { RowFunction } from "../../systems/parallel/recipe.js";
import type { ColumnPlace, Job, TableOrder } from "./protocol.js";

interface Borrowed extends Pick<Chunk, "entities" | "columns"> {
  readonly buffer: ArrayBufferLike;
}

function columnsOver(buffer: ArrayBuffer, places: readonly ColumnPlace[]) {
  const columns = places.map(([field, scalar, offset, length]) => [
    field,
    new ARRAYS[scalar](buffer, offset, length),
  ]);
  return Object.freeze(Object.fromEntries(columns));
}

/** A system as one worker has it. It holds only the tables of its last job. */
export class BorrowedSystem {
  #rows: RowFunction | undefined;
  #tables = new Map<number, Borrowed>();

  constructor(private readonly load: () => RowFunction) {}

  /** Gives the way to run one range of the job. */
  begin({ tables, rangeRows, runValues }: Job): (range: number) => void {
    const chunks = tables.map((order) => this.#open(order));
    this.#tables = new Map(tables.map(({ loan }, at) => [loan, chunks[at]]));
    this.#rows ??= this.load();
    const rows = this.#rows;
    // Ranges are claimed in rising order, so the tables before the last one are done with.
    let [table, before] = [0, 0];
    return (range) => {
      const [from, to] = [range * rangeRows, (range + 1) * rangeRows];
      for (; table < tables.length && before < to; before += tables[table++].count) {
        const { count } = tables[table];
        const [start, end] = [Math.max(from - before, 0), Math.min(to - before, count)];
        if (start < end) rows(chunks[table], start, end, runValues);
        if (end < count) break;
      }
    };
  }

  #open({ loan, count, places }: TableOrder): Borrowed {
    const withEntities = (buffer: ArrayBufferLike, columns: Chunk["columns"]) => {
      return { buffer, columns, entities: asEntities(new Float64Array(buffer, 0, count)) };
    };
    if (places === undefined) {
      const { buffer, columns } = this.#tables.get(loan) as Borrowed;
      return withEntities(buffer, columns);
    }
    const buffer = borrow(loan);
    const columns = places.map((it) => it && columnsOver(buffer, it));
    return withEntities(buffer, columns);
  }
}
