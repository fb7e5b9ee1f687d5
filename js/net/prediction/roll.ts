import type { EntityArray } from "../../schema/entity.js";
import { slotOf } from "../client/versions.js";

/** The entities that a world had at one time. One is made for each packet, and a `Set` would hash every handle. */
export class Roll {
  readonly #bySlot: Float64Array;

  constructor(readonly entities: EntityArray | Float64Array = new Float64Array()) {
    let end = 0;
    for (let at = 0; at < entities.length; at++) end = Math.max(end, slotOf(entities[at]) + 1);
    this.#bySlot = new Float64Array(end);
    for (let at = 0; at < entities.length; at++) this.#bySlot[slotOf(entities[at])] = entities[at];
  }

  has(entity: number): boolean {
    const slot = slotOf(entity);
    return entity !== 0 && slot < this.#bySlot.length && this.#bySlot[slot] === entity;
  }

  /** Those of these that it lacks. */
  absentOf(entities: ArrayLike<number>): number[] {
    const absent = [];
    for (let at = 0; at < entities.length; at++)
      if (!this.has(entities[at])) absent.push(entities[at]);
    return absent;
  }
}
