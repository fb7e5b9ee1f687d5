import type { Query, Walkable } from "../query/types.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import type { Phantom } from "../schema/phantom.js";
import type { AccessorsOf, Change, ColumnsOf, Removed, Term } from "../schema/terms.js";
import type { World } from "../world/world.js";

/** What `uses` can hold. A function for a kernel may see only its parameters. */
export type Usable = number | boolean | ((...parameters: never[]) => unknown);
export type Uses = { readonly [key: string]: Usable };

export interface BaseContext {
  /** Seconds since the tick before. */
  readonly dt: number;
  /** The ticks that have finished. */
  readonly tick: number;
}

export interface ScriptContext<Terms extends readonly Term[]> extends BaseContext {
  readonly world: World;
  /** With change terms, it is the system's own reader. */
  readonly query: [Extract<Terms[number], Change | Removed>] extends [never]
    ? Query<Terms>
    : Walkable<Terms>;
  isAlive(entity: Entity): boolean;
  despawn(entity: Entity): void;
}

type With<Context, U> = Context & Readonly<U>;
export type KernelContext<U = unknown> = With<BaseContext & { readonly entity: Entity }, U>;
export type RunContext<Terms extends readonly Term[] = [], U = unknown> = With<
  ScriptContext<Terms>,
  U
>;
export type EachContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<Terms, U> & {
  readonly entity: Entity;
};
export type ChunksContext<Terms extends readonly Term[] = [], U = unknown> = RunContext<
  Terms,
  U
> & { readonly entities: EntityArray };

interface Bodies<Terms extends readonly Term[], U> {
  /** Compiled to machine code and run on the executor, once an entity. It sees only its parameters. */
  kernel: (...parameters: [...AccessorsOf<Terms>, context: KernelContext<U>]) => void;
  /** Run in JavaScript, once an entity. */
  each: (...parameters: [...AccessorsOf<Terms>, context: EachContext<Terms, U>]) => void;
  /** Run in JavaScript, once a table. */
  chunks: (
    ...parameters: [...ColumnsOf<Terms>, count: number, context: ChunksContext<Terms, U>]
  ) => void;
  /** Run in JavaScript, once. */
  run: (context: RunContext<Terms, U>) => void;
}

type ExactlyOne<T> = {
  [Key in keyof T]: Pick<T, Key> & { [Other in Exclude<keyof T, Key>]?: never };
}[keyof T];

/** Systems or their names. */
export type Ordering = System | string | readonly (System | string)[];

export type SystemOptions<Terms extends readonly Term[], U extends Uses> = {
  /** Unique in a world. */
  name: string;
  query?: Terms;
  /** Each key appears on the context, with the value that it has when the system is added. */
  uses?: U;
  before?: Ordering;
  after?: Ordering;
  /** `"f32"` makes a kernel compute in single precision, at twice the lanes. */
  precision?: "exact" | "f32";
} & ExactlyOne<Bodies<NoInfer<Terms>, NoInfer<U>>>;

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
