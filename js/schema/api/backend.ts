import type { EntityArray } from "../entity.js";
import type { Definition } from "../types.js";

/**
 * A function of a JavaScript or WebAssembly module that is given ranges of rows.
 *
 * A WebAssembly module exports its `memory` and `(...addresses: i32, count: i32, dt: f64, tick:
 * f64, ...uses: f64)`, and may import only `env.abort`. Rows are copied into its memory a tile at a
 * time, and written columns are copied back.
 *
 * - There is one address for each field of each term that gives an argument, in order, aligned to
 *   16 bytes. It is 0 for an absent optional component, and for a field that is no typed array.
 * - `uses` come in order, a boolean as 0 or 1 and a singleton field by field. Lists are refused.
 * - A module with an allocator must export `reserve(bytes: i32): i32`, which is asked once for the
 *   tiles' room. Otherwise its memory is grown for that.
 */
export interface ParallelBody {
  /** A JavaScript module's `file:` URL or absolute path, or a `WebAssembly.Module`. */
  readonly module: string | object;
  readonly export: string;
  /** With fewer rows it runs on the calling thread. The default is 16,384. */
  readonly minRows?: number;
}

/** A term that gives an argument. */
export interface BackendParameter {
  readonly definition: Definition;
  readonly writable: boolean;
  /** `cells` is the elements that a row has in the column, or 0 if that is no typed array. */
  readonly fields: readonly { readonly name: string; readonly cells: number }[];
}

/** A system as a backend sees it. */
export type BackendSystem = {
  readonly name: string;
  readonly parameters: readonly BackendParameter[];
  /** As it was given, with the constants that it had when the system was added. */
  readonly uses: Readonly<Record<string, unknown>>;
} & (
  | { readonly kind: "parallel"; readonly body: Required<ParallelBody> }
  | {
      readonly kind: "kernel" | "each" | "chunks" | "run";
      readonly body: (...parameters: unknown[]) => unknown;
    }
);

/** One table's rows, in place. */
export interface Chunk {
  /** Its number in `world.store`. */
  readonly table: number;
  readonly count: number;
  readonly entities: EntityArray;
  /** What `chunks` gives for each parameter. */
  readonly columns: readonly (Readonly<Record<string, unknown>> | null)[];
}
