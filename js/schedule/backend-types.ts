import type { EntityArray } from "../schema/entity.js";
import type { Definition } from "../schema/types.js";
import type { RunContext } from "./context-types.js";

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

/** What a backend can do during one run of a system. */
export interface BackendRun {
  /** The system's own, with `dt`, `tick` and its `uses`. */
  readonly context: RunContext;
  /** A walk over all the query's tables at once. Change detection sees what it writes. */
  walk(visit: (chunks: readonly Chunk[]) => void): void;
  /** Runs the body as if there were no backend. */
  runDefault(): void;
  /** Adds a thread's work to the trace, if there is one. Times are those of `performance.now()`. */
  traceWork(thread: string, start: number, duration: number): void;
  /** For a walk that left rows half written, or a thread that may still write: the world steps no more. */
  halt(reason: string, cause?: unknown): never;
}

/** A backend's way to run one system in one world. */
export interface BackendBody {
  run(run: BackendRun): void;
  /** Called when the system leaves the world. */
  release?(): void;
}

export interface Backend {
  /** Unique in a world. */
  readonly name: string;
  /** Asked once about each system, before it next runs. Nothing leaves it to earlier backends. */
  prepare(system: BackendSystem): BackendBody | undefined;
}
