// Orders go to a worker as messages. The world's thread is blocked meanwhile, so answers come back
// through shared memory:
//
// | began, ended: f64 × workers | next range: i32 | state: i32 × workers | gate: i32 × workers |
import type { MessagePort } from "node:worker_threads";
import type { Recipe, RunValues } from "../../systems/parallel/recipe.js";

/** A worker's first message. It may have been bundled apart from its program. */
export const GREETING = "colonnade/workers 2";
export const FAREWELL = "closed";

export const [IDLE, BUSY, FAILED, DEAD] = [0, 1, 2, 3];

/** Where a column lies in its table's memory. */
export type ColumnPlace = readonly [field: string, scalar: string, offset: number, length: number];

export interface TableOrder {
  readonly loan: number;
  readonly count: number;
  /** For each parameter. Left out if the system's last job had this loan too. */
  readonly places?: readonly (readonly ColumnPlace[] | null)[];
}

export interface Job {
  readonly kind: "job";
  readonly system: number;
  readonly tables: readonly TableOrder[];
  /** The tables' rows, one after another, are cut into ranges of this many. */
  readonly rangeRows: number;
  readonly runValues: RunValues;
}

export type Order =
  | Job
  | { readonly kind: "define"; readonly system: number; readonly recipe: Recipe }
  | { readonly kind: "forget"; readonly system: number }
  | { readonly kind: "close" };

/** What a worker posts to `failures` before its state says `FAILED`, or before an error ends it. */
export interface Failure {
  readonly range: number;
  readonly thrown: unknown;
}

export interface WorkerData {
  readonly index: number;
  readonly count: number;
  readonly timeout: number;
  readonly memory: SharedArrayBuffer;
  readonly failures: MessagePort;
}

export const boardBytes = (workers: number) => 16 * workers + 4 + 8 * workers;

export function boardOver(memory: SharedArrayBuffer, workers: number) {
  return {
    /** In milliseconds since 1970, since each thread's clock has its own start. */
    times: new Float64Array(memory, 0, 2 * workers),
    nextRange: new Int32Array(memory, 16 * workers, 1),
    states: new Int32Array(memory, 16 * workers + 4, workers),
    gates: new Int32Array(memory, 20 * workers + 4, workers),
  };
}
