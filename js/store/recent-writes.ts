import { type Entity, indexOf } from "../schema/entity.js";

/** With more writes than this between two looks, copying everything again costs little more. */
const MOST = 4096;

/** The entity indexes of one component's latest writes by handle. */
export class RecentWrites {
  /** How many there have been. */
  count = 0;
  readonly #ring = new Int32Array(MOST);

  note(entity: Entity): void {
    this.#ring[this.count++ & (MOST - 1)] = indexOf(entity);
  }

  /** Whether those since `count` had this value are all known. */
  reachesBack(count: number): boolean {
    return this.count - count <= MOST;
  }

  indexAt(count: number): number {
    return this.#ring[count & (MOST - 1)];
  }
}
