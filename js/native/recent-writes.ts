import type { Entity } from "../schema/entity.js";

/** With more writes than this between two looks, copying everything again costs little more. */
const MOST = 4096;

/** The entities of one component's latest writes by handle. */
export class RecentWrites {
  /** How many there have been. */
  count = 0;
  readonly #ring: Entity[] = [];

  note(entity: Entity): void {
    this.#ring[this.count++ % MOST] = entity;
  }

  /** Whether those since `count` had this value are all known. */
  reachesBack(count: number): boolean {
    return this.count - count <= MOST;
  }

  at(count: number): Entity {
    return this.#ring[count % MOST];
  }
}
