import { EcsError, type StartOptions, type World } from "../../index.js";

/** Holds the loop of a world that someone else started. */
export class Pause {
  /** With the options to resume by, if the world's own loop was running. */
  #held: { options: StartOptions | undefined; tick: number } | undefined;

  constructor(private readonly world: World) {}

  /** The program may have started the world again by itself. */
  get isPaused(): boolean {
    if (this.world.isRunning) this.#held = undefined;
    return this.#held !== undefined;
  }

  /** `"manual"`: the program steps it, if anyone does. `"unheeded"`: and has not paused. */
  get status(): "running" | "paused" | "manual" | "unheeded" {
    if (!this.isPaused) return this.world.isRunning ? "running" : "manual";
    return this.#held?.options || this.#held?.tick === this.world.tick ? "paused" : "unheeded";
  }

  pause(): void {
    if (!this.isPaused) this.#held = { options: this.world.stop(), tick: this.world.tick };
  }

  resume(): void {
    if (this.isPaused && this.#held?.options) this.world.start(this.#held.options);
    this.#held = undefined;
  }

  step(): void {
    if (!this.isPaused) throw new EcsError("NOT_ALLOWED_NOW", "pause the world before a step");
    try {
      this.reporting(() => this.world.step());
    } finally {
      if (this.#held) this.#held.tick = this.world.tick;
    }
  }

  /** The program hears of an error as it would have from its loop. */
  reporting(action: () => void): void {
    try {
      action();
    } catch (thrown) {
      this.#held?.options?.onError?.(thrown);
      throw thrown;
    }
  }
}
