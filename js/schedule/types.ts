import type { EntityArray } from "../schema/entity.js";
import type { Phantom } from "../schema/phantom.js";
import type { AccessorsOf, ColumnsOf, Term } from "../schema/terms.js";
import type { ParallelBody } from "./backend-types.js";
import type {
  ChunksContext,
  EachContext,
  KernelContext,
  RunContext,
  Uses,
} from "./context-types.js";
import type { Finished, SchedulingOptions } from "./schedule-types.js";

interface Bodies<Terms extends readonly Term[], U> {
  /** Compiled to machine code and run on the executor, once an entity. It sees only its parameters. */
  kernel: (...parameters: [...AccessorsOf<Terms>, context: KernelContext<U>]) => Finished;
  /** Run in JavaScript, once an entity. */
  each: (...parameters: [...AccessorsOf<Terms>, context: EachContext<Terms, U>]) => Finished;
  /** Run in JavaScript, once a table. */
  chunks: (
    ...parameters: [...ColumnsOf<Terms>, count: number, context: ChunksContext<Terms, U>]
  ) => Finished;
  /** Run in JavaScript, once. */
  run: (context: RunContext<Terms, U>) => Finished;
  /** Run on workers, if the world has any, once a range of rows. */
  parallel: ParallelBody;
}

/** The type of the JavaScript function that a `parallel` body names. `U` is its context's `uses`. */
export type ParallelFunction<Terms extends readonly Term[], U = unknown> = (
  ...parameters: [
    ...ColumnsOf<Terms>,
    start: number,
    end: number,
    context: { readonly dt: number; readonly tick: number; readonly entities: EntityArray } & U,
  ]
) => void;

type ExactlyOne<T> = {
  [Key in keyof T]: Pick<T, Key> & { [Other in Exclude<keyof T, Key>]?: never };
}[keyof T];

export type SystemOptions<Terms extends readonly Term[], U extends Uses> = {
  /** Unique in a world. */
  name: string;
  query?: Terms;
  /** Each key appears on the context, with the value that it has when the system is added. */
  uses?: U;
  /** `"f32"` makes a kernel compute in single precision, at twice the lanes. */
  precision?: "exact" | "f32";
} & SchedulingOptions &
  ExactlyOne<Bodies<NoInfer<Terms>, NoInfer<U>>>;

export interface System extends Phantom<{ kind: "system" }> {
  readonly name: string;
}

/** How a system runs. */
export interface Explanation {
  /** Whether it runs as SIMD code. */
  vectorized: boolean;
  /** The rows that one instruction handles. */
  lanes: number;
  /** Why it is not vectorised. */
  reason?: string;
}
