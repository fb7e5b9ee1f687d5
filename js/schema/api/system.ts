import type { EntityArray } from "../entity.js";
import type { AccessorsOf, ColumnsOf, Term } from "../terms.js";
import type { EventChannel, ReadonlyAccessor } from "../types.js";
import type { ParallelBody } from "./backend.js";
import type {
  CheckedUses,
  ChunksContext,
  EachContext,
  EventContext,
  KernelContext,
  RunContext,
  Uses,
} from "./context.js";
import type { Finished, OneOrMany, Phase, SystemSet } from "./schedule.js";
import type { SetOptions, World } from "./world.js";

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

/** Those of a system that has `events`. Each runs once an event. */
interface EventBodies<Event, U> {
  kernel: (event: Event, context: EventContext<U>) => Finished;
  each: (event: Event, context: RunContext<[], U>) => Finished;
}

type BodiesFor<Terms extends readonly Term[], U, E> = [E] extends [EventChannel<infer S>]
  ? ExactlyOne<EventBodies<ReadonlyAccessor<S>, U>> & { query?: never }
  : ExactlyOne<Bodies<Terms, U>>;

/**
 * The type of the JavaScript function that a `parallel` body names. `U` is its context's `uses`.
 *
 * The result is the same on any number of threads if it writes only the rows from `start` up to
 * `end`, reads other rows only in columns that it does not write, and keeps no state and no column.
 * `uses` may hold numbers, booleans, lists and read-only singletons. It has no `world`, `random` or
 * `despawn`, and cannot read text, bytes or arrays. Its module is loaded with `require`, so it
 * cannot use top-level `await`, or be the one that adds the system.
 */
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

/** The options of a system that say when it runs. */
export type SchedulingOptions = SetOptions & {
  /** The default is `"fixed"`. */
  phase?: Phase;
  sets?: OneOrMany<SystemSet>;
  /** Of the systems that may run next, the highest does. The default is 0. */
  priority?: number;
  /** Runs it in each nth tick only, with a `dt` of n ticks. */
  every?: number;
  /**
   * With `checks` on, the world refuses it all that `query` and `uses` do not declare.
   *
   * Writing needs `write(C)`. Calls about whole entities, such as `despawn`, are not checked, nor
   * are the methods of queries, cursors and spaces, nor observers.
   */
  strict?: boolean;
  onAdded?: (world: World) => Finished;
  /** Also runs when the world is disposed. */
  onRemoved?: (world: World) => Finished;
};

type CommonOptions<Terms, U> = {
  /** Unique in a world. */
  name: string;
  query?: Terms;
  /** Each key appears on the context, with the value that it has when the system is added. */
  uses?: U & NoInfer<CheckedUses<U>>;
  /** `"f32"` makes a kernel compute in single precision, at twice the lanes. */
  precision?: "exact" | "f32";
} & SchedulingOptions;

export type SystemOptions<Terms extends readonly Term[], U extends Uses> = CommonOptions<Terms, U> &
  ExactlyOne<Bodies<NoInfer<Terms>, NoInfer<U>>>;

/** Those, or the options of a system over events. As one type, and no overloads, it gives clear errors. */
export type AnySystemOptions<Terms extends readonly Term[], U, E> = CommonOptions<Terms, U> & {
  /** In the place of a query: the body runs once for each event that it has not seen, in order. */
  events?: E;
} & BodiesFor<NoInfer<Terms>, NoInfer<U>, NoInfer<E>>;

/** How a system runs. */
export interface Explanation {
  /** Whether it runs as SIMD code. */
  vectorized: boolean;
  /** The rows that one instruction handles. */
  lanes: number;
  /** Why it is not vectorised. */
  reason?: string;
  /** What is copied for a kernel and back in each run, and why. Most work in place. */
  copies?: string;
}
