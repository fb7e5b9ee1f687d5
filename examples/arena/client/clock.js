import { TICK_RATE, TICKS_PER_PACKET } from "../shared/rules.js";

/** Two packets behind, so that one may be late and there is still one on either side. */
const DELAY = 2 * TICKS_PER_PACKET;
const EASING = 0.05;
/** An error of more ticks than this is no jitter: the server or this page has stood still. */
const JUMP = 15;

const localTick = () => (performance.now() / 1000) * TICK_RATE;

/** Says which tick to draw. It runs evenly, however unevenly packets arrive. */
export class Clock {
  #offset = -Infinity;

  hear(serverTick) {
    const offset = serverTick - localTick();
    const error = offset - this.#offset;
    this.#offset = Math.abs(error) > JUMP ? offset : this.#offset + error * EASING;
  }

  get tick() {
    return localTick() + this.#offset - DELAY;
  }
}
