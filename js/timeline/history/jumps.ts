import type { Entity } from "../../schema/entity.js";

const NOBODY: ReadonlySet<Entity> = new Set();

/** The entities that were teleported on the way to each of a history's ticks. */
export class Jumps {
  /** Moves with every change. */
  revision = 0;
  readonly #byTick = new Map<number, Set<Entity>>();

  note(tick: number, entity: Entity): void {
    this.#byTick.set(tick, (this.#byTick.get(tick) ?? new Set<Entity>()).add(entity));
    this.revision++;
  }

  between(earlier: number, later: number): ReadonlySet<Entity> {
    if (later === earlier + 1) return this.#byTick.get(later) ?? NOBODY;
    const within = [...this.#byTick].filter(([tick]) => tick > earlier && tick <= later);
    return new Set(within.flatMap(([, entities]) => [...entities]));
  }

  keep(oldest: number, newest: number): void {
    for (const tick of this.#byTick.keys())
      if (tick < oldest || tick > newest) this.#byTick.delete(tick);
  }
}
