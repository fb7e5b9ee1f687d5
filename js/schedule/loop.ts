import type { StartOptions } from "../schema/api/schedule.js";
import { checkFunction, checkOptions, EcsError } from "../schema/errors/index.js";
import type { Clock } from "./clock.js";

/** A longer timer would fire at once. */
const MAX_DELAY = 2 ** 31 - 1;

/** Sleeps until each tick. Time is measured, never assumed, so a late timer shifts no later tick. */
export class Loop {
  /** Set from `start` to `stop`, also while a tick runs. */
  #timer: ReturnType<typeof setTimeout> | undefined;
  #onError: StartOptions["onError"];
  /** Up to when the clock has been told of time, in milliseconds. */
  #toldUntil = 0;

  constructor(
    private readonly clock: Clock,
    /** Runs the ticks that are due, and a frame of that length. */
    private readonly catchUp: (dt: number) => void,
  ) {}

  start(options: StartOptions): void {
    checkOptions(options, "start", ["onError"]);
    if (options.onError !== undefined) checkFunction(options.onError, "onError");
    if (this.#timer !== undefined) {
      const message = "the world has been started already: call stop() first";
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
    this.#onError = options.onError;
    this.#toldUntil = performance.now();
    this.#sleep();
  }

  get isRunning(): boolean {
    return this.#timer !== undefined;
  }

  stop(): StartOptions | undefined {
    if (this.#timer === undefined) return undefined;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return { onError: this.#onError };
  }

  #sleep(): void {
    const delay = this.#toldUntil + this.clock.untilNextTick * 1000 - performance.now();
    this.#timer = setTimeout(this.#wake, Math.min(Math.max(0, Math.ceil(delay)), MAX_DELAY));
  }

  readonly #wake = (): void => {
    const timer = this.#timer;
    const now = performance.now();
    const dt = (now - this.#toldUntil) / 1000;
    // Timers count whole milliseconds, and can fire early.
    if (dt >= this.clock.untilNextTick) {
      this.#toldUntil = now;
      this.clock.advance(dt);
      try {
        this.catchUp(dt);
      } catch (thrown) {
        this.#report(thrown);
      }
    }
    // A system may have stopped the loop, or even started it anew.
    if (this.#timer === timer) this.#sleep();
  };

  #report(error: unknown): void {
    const onError = this.#onError;
    try {
      if (onError === undefined) throw error;
      onError(error);
    } catch (unhandled) {
      this.stop();
      throw unhandled;
    }
  }
}
