import type { Chunk } from "../../schema/api/backend.js";
import type { Backend, BackendBody, BackendRun } from "../../schema/api/world.js";
import { ARRAYS, isNumberArray } from "../../schema/fields/codec.js";
import { mirrorOf } from "../../store/public-store.js";
import { rowFunctionOf, runWhole } from "../../systems/parallel/body.js";
import {
  type ParallelSystem,
  type RowFunction,
  recipeOf,
  runValuesOf,
} from "../../systems/parallel/recipe.js";
import type { Pool } from "./pool.js";
import type { ColumnPlace, TableOrder } from "./protocol.js";

/** More than one each, so that a worker that wakes late holds nobody up. */
const RANGES_PER_WORKER = 8;

const SCALARS = new Map(Object.entries(ARRAYS).map(([scalar, { name }]) => [name, scalar]));

function placesOf(columns: Readonly<Record<string, unknown>>): ColumnPlace[] {
  return Object.entries(columns).flatMap(([field, column]): ColumnPlace[] => {
    if (!isNumberArray(column)) return [];
    const scalar = SCALARS.get(column[Symbol.toStringTag]) as string;
    return [[field, scalar, column.byteOffset, column.length]];
  });
}

/** A system whose rows go to a pool. */
class PooledBody implements BackendBody {
  #here: RowFunction | undefined;
  /** Those of the last job, which the workers still hold. */
  #loans = new Map<ArrayBufferLike, number>();

  constructor(
    private readonly pool: Pool,
    private readonly id: number,
    private readonly system: ParallelSystem,
  ) {
    pool.tell({ kind: "define", system: id, recipe: recipeOf(system) });
  }

  run(run: BackendRun): void {
    const { pool, system } = this;
    run.walk((chunks) => {
      const rows = chunks.reduce((sum, { count }) => sum + count, 0);
      const runValues = runValuesOf(system, run);
      if (!pool.isReady || rows === 0 || rows < system.body.minRows) {
        this.#here ??= rowFunctionOf(recipeOf(system));
        runWhole(this.#here, chunks, runValues);
        return;
      }
      const tables = chunks.map((chunk) => this.#orderFor(chunk, run));
      const rangeRows = Math.ceil(rows / (pool.count * RANGES_PER_WORKER));
      // After an error a worker may lack some of them, and all are lent anew.
      this.#loans = new Map();
      pool.run({ kind: "job", system: this.id, tables, rangeRows, runValues }, run);
      this.#loans = new Map(chunks.map(({ entities }, at) => [entities.buffer, tables[at].loan]));
    });
  }

  release(): void {
    this.pool.tell({ kind: "forget", system: this.id });
  }

  #orderFor({ table, count, entities, columns }: Chunk, { context }: BackendRun): TableOrder {
    const loan = this.#loans.get(entities.buffer);
    if (loan !== undefined) return { loan, count };
    const places = columns.map((it) => it && placesOf(it));
    return { loan: mirrorOf(context.world.store).native.lendTable(table), count, places };
  }
}

export function backendOf(pool: Pool): Backend {
  let systems = 0;
  return {
    name: "colonnade/workers",
    prepare: (system) =>
      system.kind === "parallel" ? new PooledBody(pool, systems++, system) : undefined,
  };
}
