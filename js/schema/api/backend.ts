import type { EntityArray } from "../entity.js";
import type { Definition } from "../types.js";

/** A function of a JavaScript or WebAssembly module that is given ranges of rows. */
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
