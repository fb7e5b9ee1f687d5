import type { World } from "./world.js";

/** What `install` returned, as members of a world. */
export type Added<Adds> = Adds extends object ? Adds : unknown;

/** `Adds` is what it gives a world, and `Host` the world that it needs. */
export interface Plugin<Adds = void, Host = World> {
  /** Unique in a world. */
  readonly name: string;
  /** The plugins, or their names, that must be installed first. */
  readonly dependencies?: readonly Dependency[];
  /** Each property of the object that it returns becomes a member of the world. */
  readonly install: (world: Host) => Adds;
  /** Runs after each `step` or `update`, also one that failed, when all has been applied. */
  readonly settle?: (world: Host & Added<NoInfer<Adds>>) => void;
  /** Runs when the world is disposed, while its data can still be read. */
  readonly dispose?: (world: Host & Added<NoInfer<Adds>>) => void;
}

export type Dependency =
  string | { readonly name: string; readonly install: (world: never) => unknown };

/** A world with all that these dependencies add, and all that they need. */
export type HostOf<Dependencies> = Dependencies extends readonly [infer First, ...infer Rest]
  ? (First extends { install: (world: infer Host) => infer Adds } ? Host & Added<Adds> : unknown) &
      HostOf<Rest>
  : World;
