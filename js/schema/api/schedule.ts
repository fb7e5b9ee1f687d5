import type { Entity } from "../entity.js";
import type { Phantom } from "../phantom.js";

export type BuiltInPhase =
  "preStartup" | "startup" | "postStartup" | "fixed" | "preUpdate" | "update" | "postUpdate";

/** One of the seven, or a name given to `addPhase`. */
export type Phase = BuiltInPhase | (string & Record<never, never>);

/** When a phase runs: once, every tick, every frame, or only by `runPhase`. */
export type PhaseLoop = "startup" | "fixed" | "frame" | "manual";

export type OneOrMany<T> = T | readonly T[];

export interface System extends Phantom<{ kind: "system" }> {
  readonly name: string;
}

/** A name for a group of systems, which can be ordered and switched as one. */
export interface SystemSet extends Phantom<{ kind: "set" }> {
  readonly name: string;
}

/** What a body or a hook may return: anything but a promise, for which nothing would wait. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function without `return` gives void
export type Finished = void | null | boolean | number | bigint | string | symbol | NoPromise;
type NoPromise = object & { then?: undefined };

/**
 * A new phase goes just ahead of `before`; with only `after`, ahead of the next built-in phase;
 * with neither, last. Add it before its systems. A startup system runs once, at the first step
 * after it was added.
 */
export interface PhaseOptions {
  /** The default is the loop of the phases in `before` and `after`, and without any, `"manual"`. */
  loop?: PhaseLoop;
  before?: OneOrMany<Phase>;
  after?: OneOrMany<Phase>;
}

/** For `world.start`. */
export interface StartOptions {
  /** Gets what an update throws, and the loop goes on. Without it, the loop stops and throws. */
  onError?: (error: unknown) => void;
}

/** For `disable` and `enable`. Their forms without it can be handed to `forEach`. */
export interface DisableOptions {
  /** Also all that are below the entity under `ChildOf`. */
  descendants?: boolean;
}

declare const present: unique symbol;
/** Makes a test rule out `null` where it holds, and nothing where it does not. */
export type Present = { readonly [present]: true };

export interface BaseContext {
  /** Seconds since the tick before. */
  readonly dt: number;
  /** The ticks that have finished. */
  readonly tick: number;
  /**
   * From 0 up to 1. It depends only on the seed, tick, system name, entity and call number.
   *
   * So it does not depend on the order of rows, on threads or on other systems. It repeats if a
   * system runs twice in one tick, or in frames until the tick moves. Under `precision: "f32"`,
   * `random() * n` can round up to `n`. It is not fit for secrets.
   */
  random(): number;
  isAlive(entity: Entity | null): entity is Entity & Present;
  /** Does nothing for null, or an entity that is dead. */
  despawn(entity: Entity | null): void;
  enable(entity: Entity, options?: DisableOptions): void;
  enable(entity: Entity): void;
  disable(entity: Entity, options?: DisableOptions): void;
  disable(entity: Entity): void;
}
