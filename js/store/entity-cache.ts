import { INDEXES } from "../schema/entity.js";
import { type Mirror, put } from "./mirror.js";

/**
 * One accessor for each entity index. Giving an object getters of its own takes a call into V8's
 * runtime for each, so that is done once for an entity and not once for each visit.
 */
export class EntityCache {
  #byIndex: (object | undefined)[] = [];
  #restores = 0;

  constructor(private readonly mirror: Mirror) {}

  /** It may be that of an earlier entity with this index. */
  get(entity: number): object | undefined {
    // A restore can give a handle to another entity.
    if (this.#restores !== this.mirror.restores) {
      this.#restores = this.mirror.restores;
      this.#byIndex = [];
    }
    const index = entity & (INDEXES - 1);
    return index < this.#byIndex.length ? this.#byIndex[index] : undefined;
  }

  set(entity: number, accessor: object): void {
    put(this.#byIndex, entity & (INDEXES - 1), accessor);
  }
}
