import type { Observer } from "../observers/observer.js";
import type { Ending, Observers, Witness } from "../observers/observers.js";

interface Moment {
  /** Whether what happens now would run again after a rollback. */
  isSimulating(): boolean;
  /** That of the next state to be saved. */
  serial(): number;
  hasHistory(): boolean;
}

/**
 * Takes back what undone ticks did to the observers of single entities and pairs. Those ticks run
 * again, and would otherwise make one twice, or miss one that had ended.
 */
export class ObserverLog implements Witness {
  /** For those that the simulation has made. */
  readonly #madeAt = new WeakMap<Observer, number>();
  /** Oldest first. */
  readonly #ended: { observer: Observer; serial: number }[] = [];
  readonly #stoppedForGood = new WeakSet<Observer>();

  constructor(
    private readonly observers: Observers,
    private readonly moment: Moment,
  ) {}

  made(observer: Observer): void {
    if (this.moment.isSimulating()) this.#madeAt.set(observer, this.moment.serial());
  }

  ended(observer: Observer, why: Ending): void {
    const { moment } = this;
    if (why === "stopped" && !moment.isSimulating()) this.#stoppedForGood.add(observer);
    else if (moment.hasHistory()) this.#ended.push({ observer, serial: moment.serial() });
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
