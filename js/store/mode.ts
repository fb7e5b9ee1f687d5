import { EcsError } from "../schema/errors/index.js";

// What a world can be in the middle of. Activities nest, so several hold at once.

/** A call that `dispose` must wait for. Every other activity is one too. */
export const CALL = 1 << 0;
/** An iteration or an observer: no row may move, so structural changes are buffered. */
export const ITERATION = 1 << 1;
/** From the start of an iteration until all that it has buffered is applied. */
export const BUFFERING = 1 << 2;
/** The command buffer is applying changes, and takes what they cause as its next round. */
export const APPLYING = 1 << 3;
/** A deferred callback that has changes waiting behind it. */
export const AHEAD_OF_CHANGES = 1 << 4;
export const OBSERVER = 1 << 5;
/** Startup or a tick: what would run again after a rollback. */
export const SIMULATION = 1 << 6;
/** A system's turn, or what stands in for one. Values are compared at its end. */
export const SYSTEM = 1 << 7;
/** A JavaScript body, or a kernel's effects. Searches see its start. */
export const SCRIPT = 1 << 8;
/** A system's `onAdded` or `onRemoved`. */
export const SYSTEM_HOOK = 1 << 9;
/** Plugins' `settle`, after a step. */
export const SETTLE_HOOK = 1 << 10;
/** Users' `save`, `load` or `migrate`, which may only read the world. */
export const SAVE_HOOK = 1 << 11;
/** `commands.flush()`, whose commands a rollback undoes like a tick's. */
export const FLUSH = 1 << 12;
/** The bits above count nested systems. */
const DEPTH_SHIFT = 13;

const NEEDS_ALL_APPLIED = ITERATION | AHEAD_OF_CHANGES;
const BETWEEN_PASSES = NEEDS_ALL_APPLIED | SYSTEM | SYSTEM_HOOK;
const BETWEEN_STEPS = ITERATION | SYSTEM | SYSTEM_HOOK | SETTLE_HOOK;

/** The activities in which each call is refused. */
const REFUSED_IN = {
  clear: ITERATION,
  compact: ITERATION,
  encode: ITERATION,
  runPhase: ITERATION,
  snapshot: NEEDS_ALL_APPLIED,
  hash: NEEDS_ALL_APPLIED,
  restore: BETWEEN_PASSES,
  rollback: BETWEEN_PASSES,
  replaceSystem: BETWEEN_PASSES,
  record: BETWEEN_PASSES,
  replay: BETWEEN_PASSES,
  "commands.flush": BETWEEN_PASSES,
  step: BETWEEN_STEPS,
  update: BETWEEN_STEPS,
};

export type GuardedCall = keyof typeof REFUSED_IN;

function refusal(call: string, activities: number): string {
  if (activities & ITERATION)
    return `${call}() cannot run in an iteration or an observer: call it afterwards, or through defer`;
  if (activities & AHEAD_OF_CHANGES)
    return `${call}() cannot run while changes are queued behind this callback: call it after the iteration`;
  return `a system, a condition or a hook cannot call ${call}()`;
}

/** What one world is doing, and so what is allowed now. */
export class Mode {
  /** These two follow from the state. As fields they take nothing of V8's budget for inlining a spawn. */
  isBuffering = false;
  refusesWrites = false;
  #state = 0;
  #isUnlogged = false;
  #whenIdle: (() => void) | undefined = undefined;

  /** Whether a recording is under way, and a write now would not be in its log. */
  get isUnlogged(): boolean {
    return this.#isUnlogged;
  }

  set isUnlogged(isUnlogged: boolean) {
    this.#isUnlogged = isUnlogged;
    this.#become(this.#state);
  }

  /** Whether any of these is under way. */
  isIn(activities: number): boolean {
    return (this.#state & activities) !== 0;
  }

  get systemDepth(): number {
    return this.#state >> DEPTH_SHIFT;
  }

  /** Gives the state to pass to `leave`. Those that are `suspended` do not hold until then. */
  enter(activities: number, suspended = 0): number {
    const outer = this.#state;
    const deeper = activities & SYSTEM ? 1 << DEPTH_SHIFT : 0;
    this.#become(((outer & ~suspended) | activities | CALL) + deeper);
    return outer;
  }

  /** It also ends whatever a stack overflow has kept from ending since. */
  leave(outer: number): void {
    this.#become(outer);
    if (outer !== 0 || this.#whenIdle === undefined) return;
    const action = this.#whenIdle;
    this.#whenIdle = undefined;
    action();
  }

  during<T>(activities: number, action: () => T): T {
    const outer = this.enter(activities);
    try {
      return action();
    } finally {
      this.leave(outer);
    }
  }

  whenIdle(action: () => void): void {
    if (this.#state === 0) action();
    else this.#whenIdle = action;
  }

  check(call: GuardedCall): void {
    const obstacles = this.#state && this.#state & REFUSED_IN[call];
    if (obstacles !== 0) throw new EcsError("NOT_ALLOWED_NOW", refusal(call, obstacles));
  }

  checkWrite(what: string): void {
    if (!this.refusesWrites) return;
    if (this.isIn(SAVE_HOOK))
      throw new EcsError("NOT_ALLOWED_NOW", `save, load and migrate cannot make ${what}`);
    const remedy = "use world.commands, or do it in a system";
    const message = `this world is being recorded, and ${what} would not be in its log: ${remedy}`;
    throw new EcsError("UNRECORDED_WRITE", message);
  }

  #become(state: number): void {
    this.#state = state;
    this.isBuffering = (state & BUFFERING) !== 0;
    this.refusesWrites = this.#isUnlogged || (state & SAVE_HOOK) !== 0;
  }
}
