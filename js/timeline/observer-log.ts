import type { Observers } from "../changes/observers/observers.js";
import type { Observer } from "../model/observer.js";
import { FLUSH, SIMULATION, SYSTEM } from "../store/mode.js";
import type { Storage } from "../store/storage.js";

/** When something happened: before the saved state of this serial, and at this `world.tick`. */
export interface Stamp {
  readonly serial: number;
  readonly tick: number;
}

/** The ticks that came with a snapshot share its serial, so only their numbers tell them apart. */
const follows = (stamp: Stamp, state: Stamp) =>
  stamp.serial > state.serial || stamp.tick >= state.tick;

/**
 * Takes back what undone ticks did to the observers of single entities and pairs. Those ticks run
 * again, and would otherwise make one twice, or miss one that had ended.
 */
export class ObserverLog {
  /** For those that the simulation has made. */
  readonly #made = new WeakMap<Observer, Stamp>();
  /** Oldest first. */
  readonly #ended: (Stamp & { observer: Observer })[] = [];
  readonly #neverResumed = new WeakSet<Observer>();

  constructor(
    { listeners, mode }: Storage,
    private readonly observers: Observers,
    saves: { now(): Stamp; hasHistory(): boolean },
  ) {
    listeners.add({
      observerMade: (observer) => {
        if (mode.isIn(SIMULATION | FLUSH)) this.#made.set(observer, saves.now());
        // To a frame's readers an entity that comes back is a new one, which they will observe anew.
        else if (mode.isIn(SYSTEM)) this.#neverResumed.add(observer);
      },
      observerEnded: (observer, why) => {
        if (why === "stopped" && !mode.isIn(SIMULATION | FLUSH)) this.#neverResumed.add(observer);
        else if (saves.hasHistory()) this.#ended.push({ observer, ...saves.now() });
      },
    });
  }

  /** No rollback can reach a tick before this one. */
  forgetBefore(tick: number): void {
    let count = 0;
    while (count < this.#ended.length && this.#ended[count].tick < tick) count++;
    if (count > 0) this.#ended.splice(0, count);
  }

  /** To be called once the world is back in that state of its own past. */
  undoAfter(state: Stamp): void {
    const kept = this.#ended.findLastIndex((it) => !follows(it, state)) + 1;
    for (const { observer } of this.#ended.splice(kept))
      if (!this.#neverResumed.has(observer)) this.observers.resume(observer);
    for (const observer of this.observers.anchored) {
      const made = this.#made.get(observer);
      if (made !== undefined && follows(made, state)) this.observers.remove(observer);
    }
  }
}
