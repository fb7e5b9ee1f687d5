import { type Entity, indexOf } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";

import type { Mirror } from "./mirror.js";

const BATCH = 1024;
const NOTHING = new Float64Array(0);

/** What has been opened for writing since a watched component's values were last compared. */
export class Writes {
  /** Whether there is anything to compare. */
  isDirty = false;
  readonly #indexes = new Int32Array(BATCH);
  /** Kept, since making a view costs more than comparing a few values. */
  #taken = this.#indexes.subarray(0, 0);
  #count = 0;
  #marked: Entity[] = [];

  constructor(
    private readonly info: ComponentInfo,
    private readonly mirror: Mirror,
  ) {}

  entity(entity: Entity): void {
    const index = indexOf(entity);
    if (this.#count > 0 && this.#indexes[this.#count - 1] === index) return;
    if (this.#count === BATCH) this.#touch();
    this.#indexes[this.#count++] = index;
    this.isDirty = true;
  }

  /** A query's tables or, without one, all of them. */
  tables(query?: number): void {
    this.mirror.note((native) => native.openTables(this.info.id, query));
    this.isDirty = true;
  }

  /** Counts as changed, whatever its values. */
  mark(entity: Entity): void {
    this.#marked.push(entity);
    this.isDirty = true;
  }

  /** Tells the readers. With `listing`, also returns each changed entity, followed by its target. */
  compare(listing: boolean): Float64Array | null {
    const indexes = this.#takeIndexes();
    const marked = this.#takeMarked();
    this.isDirty = false;
    return this.mirror.note((native) => native.compare(this.info.id, listing, indexes, marked));
  }

  /** Tells the store what has been noted here, and compares nothing. */
  handOver(): void {
    if (this.#count > 0 || this.#marked.length > 0) this.#touch();
  }

  #touch(): void {
    const [indexes, marked] = [this.#takeIndexes(), this.#takeMarked()];
    this.mirror.note((native) => native.touch(this.info.id, indexes, marked));
  }

  #takeIndexes(): Int32Array {
    if (this.#taken.length !== this.#count) this.#taken = this.#indexes.subarray(0, this.#count);
    this.#count = 0;
    return this.#taken;
  }

  #takeMarked(): Float64Array {
    return this.#marked.length > 0 ? Float64Array.from(this.#marked.splice(0)) : NOTHING;
  }
}
