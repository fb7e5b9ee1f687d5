import { type EntityArray, INDEXES } from "../../schema/entity.js";

/** The entities that a world had at one time. Hashing their handles for a `Set` took a tenth of a packet's time. */
export class Roll {
  readonly #byIndex: Float64Array;

  constructor(readonly entities: EntityArray | Float64Array = new Float64Array()) {
    let end = 0;
    for (let at = 0; at < entities.length; at++)
      end = Math.max(end, (entities[at] & (INDEXES - 1)) + 1);
    this.#byIndex = new Float64Array(end);
    for (let at = 0; at < entities.length; at++)
      this.#byIndex[entities[at] & (INDEXES - 1)] = entities[at];
  }

  has(entity: number): boolean {
    const index = entity & (INDEXES - 1);
    return entity !== 0 && index < this.#byIndex.length && this.#byIndex[index] === entity;
  }

  /** Those of these that it lacks. */
  absentOf(entities: ArrayLike<number>): number[] {
    const absent = [];
    for (let at = 0; at < entities.length; at++)
      if (!this.has(entities[at])) absent.push(entities[at]);
    return absent;
  }
}
