import type { Phantom } from "../schema/phantom.js";
import type { World } from "../world/world.js";
import type { Backend } from "./backend-types.js";
import type { System } from "./types.js";

export type BuiltInPhase =
  "preStartup" | "startup" | "postStartup" | "fixed" | "preUpdate" | "update" | "postUpdate";

/** One of the seven, or a name given to `addPhase`. */
export type Phase = BuiltInPhase | (string & Record<never, never>);

/** When a phase runs: once, every tick, every frame, or only by `runPhase`. */
export type PhaseLoop = "startup" | "fixed" | "frame" | "manual";

type OneOrMany<T> = T | readonly T[];

/** A name for a group of systems, which can be ordered and switched as one. */
export interface SystemSet extends Phantom<{ kind: "set" }> {
  readonly name: string;
}

/** What a body or a hook may return: anything but a promise, for which nothing would wait. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function without `return` gives void
export type Finished = void | null | boolean | number | bigint | string | symbol | NoPromise;
type NoPromise = object & { then?: undefined };

export type RunCondition = (world: World) => boolean;

export type SetOptions = {
  /** Systems, sets or their names. */
  before?: OneOrMany<System | SystemSet | string>;
  after?: OneOrMany<System | SystemSet | string>;
  /** All of them must hold. */
  runIf?: OneOrMany<RunCondition>;
};

/** The options of a system that say when it runs. */
export type SchedulingOptions = SetOptions & {
  /** The default is `"fixed"`. */
  phase?: Phase;
  sets?: OneOrMany<SystemSet>;
  /** Of the systems that may run next, the highest does. The default is 0. */
  priority?: number;
  /** With `checks` on, the world refuses it all that `query` and `uses` do not declare. */
  strict?: boolean;
  onAdded?: (world: World) => Finished;
  /** Also runs when the world is disposed. */
  onRemoved?: (world: World) => Finished;
};

export interface PhaseOptions {
  /** The default is the loop of the phases in `before` and `after`, and without any, `"manual"`. */
  loop?: PhaseLoop;
  before?: OneOrMany<Phase>;
  after?: OneOrMany<Phase>;
}

/** A world's phases and sets. */
export interface WorldSchedule {
  addPhase(name: string, options?: PhaseOptions): void;
  /** Runs one phase now, and counts no tick. The default `dt` is a tick's. */
  runPhase(name: Phase, dt?: number): void;
  /** An option that is given replaces its earlier value. The others stay. */
  configureSet(set: SystemSet, options: SetOptions): void;
  /** Lets it run the systems that it chooses, from the next tick or frame on. Returns the way to detach it. */
  attachBackend(backend: Backend): () => void;
}

export interface StartOptions {
  /** Gets what an update throws, and the loop goes on. Without it, the loop stops and throws. */
  onError?: (error: unknown) => void;
}
