import type { Accessor, Component, Context } from "solid-js";

/** What a component returns, which Solid 1 calls `JSX.Element` and Solid 2 `Element`. */
export type Content = ReturnType<Component>;

/**
 * What differs between Solid's versions. Each imports only names that both export: a bundler refuses
 * a missing one, and would keep all of Solid for a namespace that is searched.
 */
export interface Dialect {
  /** Lets the writes of `run` show together. */
  batch(run: () => void): void;
  memo<T>(compute: () => T, equals: (a: T, b: T) => boolean): Accessor<T>;
  /** Tracks only `compute`. `start` gives what ends it, and does not run in a server's render. */
  effect<T>(compute: () => T, start: (value: T) => () => void): void;
  /** Tracks only `compute`, and applies it while rendering. */
  renderEffect<T>(compute: () => T, apply: (value: T) => void): void;
  /** For a change to the world, whose observers may write signals. */
  changing<T>(change: () => T): T;
  /** As `onCleanup`, for such a change. */
  changeOnCleanup(change: () => void): void;
  providerOf<T>(context: Context<T>): Component<{ value: T; children: Content }>;
}
