import type { Observers } from "../changes/observers/observers.js";
import type { Observer } from "../model/observer.js";
import { SIMULATION } from "../store/mode.js";
import type { Storage } from "../store/storage.js";

interface Saves {
  /** That of the next state to be saved. */
  serial(): number;
  hasHistory(): boolean;
}

/**
 * Takes back what undone ticks did to the observers of single entities and pairs. Those ticks run
 * again, and would otherwise make one twice, or miss one that had ended.
 */
export class ObserverLog {
  /** For those that the simulation has made. */
  readonly #madeAt = new WeakMap<Observer, number>();
  /** Oldest first. */
  readonly #ended: { observer: Observer; serial: number }[] = [];
  readonly #stoppedForGood = new WeakSet<Observer>();

  constructor(
    { listeners, mode }: Storage,
    private readonly observers: Observers,
    saves: Saves,
  ) {
    listeners.add({
      observerMade: (observer) => {
        if (mode.isIn(SIMULATION)) this.#madeAt.set(observer, saves.serial());
      },
      observerEnded: (observer, why) => {
        if (why === "stopped" && !mode.isIn(SIMULATION)) this.#stoppedForGood.add(observer);
        else if (saves.hasHistory()) this.#ended.push({ observer, serial: saves.serial() });
      },
    });
  }

  /** No rollback can reach a state before this one. */
  forgetBefore(serial: number): void {
    let count = 0;
    while (count < this.#ended.length && this.#ended[count].serial <= serial) count++;
    if (count > 0) this.#ended.splice(0, count);
  }

  /** To be called once the world is back in that state of its own past. */
  undoAfter(serial: number): void {
    const isUndone = (observer: Observer) => (this.#madeAt.get(observer) ?? serial) > serial;
    const kept = this.#ended.findLastIndex((it) => it.serial <= serial) + 1;
    for (const { observer } of this.#ended.splice(kept))
      if (!this.#stoppedForGood.has(observer)) this.observers.resume(observer);
    for (const observer of this.observers.anchored)
      if (isUndone(observer)) this.observers.remove(observer);
  }
}
