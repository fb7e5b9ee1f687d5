// Brings an index's copy up to date entity by entity, while few have changed.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { allocateExchange } from "../host/allocate.js";
import type { Selection } from "../query/selection.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentState } from "../store/component-state.js";
import { RecentWrites } from "../store/recent-writes.js";

const { maxSlots, slotGeneration, slotWords } = layout;
/** The first patch has a cost of its own, which a world that all moves in each tick would never earn back. */
const WHOLE_CAPTURES_FIRST = 4;

/** A component that the index reads, and its counts of writes at the last capture. */
interface Source {
  readonly state: ComponentState;
  readonly recent: RecentWrites;
  all: number;
  byHandle: number;
}

export class Patches {
  readonly #sources: Source[];
  #query = -1;
  #restores = -1;
  /** Captures in a row that had only a few changes. */
  #streak = 0;
  #entities: Float64Array = new Float64Array(8);

  constructor(
    private readonly storage: TrackedStorage,
    private readonly id: number,
    private readonly selection: Selection,
    states: readonly ComponentState[],
  ) {
    this.#sources = states.map((state) => {
      state.recentWrites ??= new RecentWrites();
      return { state, recent: state.recentWrites, all: 0, byHandle: 0 };
    });
  }

  /** To be called after each capture, whole or not. */
  mark(query: number): void {
    this.#query = query;
    this.#restores = this.storage.mirror.restores;
    for (const source of this.#sources) {
      source.all = source.state.writeCount;
      source.byHandle = source.recent.count;
    }
  }

  /** Captures what has changed since the mark. False if that takes a whole capture. */
  tryCapture(query: number): boolean {
    const count = this.#listChanged(query);
    if (count < 0) this.#streak = 0;
    if (count < 0 || (count > 0 && this.#streak++ < WHOLE_CAPTURES_FIRST)) return false;
    const entities = this.#entities;
    for (let at = 0; at < count; at++) entities[at] = this.#memberAt(entities[at]);
    this.storage.mirror.native.patchPositions(this.id, entities, count);
    return true;
  }

  /** Lists the indexes of the entities that may differ, and gives their number. -1 for too many. */
  #listChanged(query: number): number {
    if (query !== this.#query || this.storage.mirror.restores !== this.#restores) return -1;
    let written = 0;
    for (const { state, recent, all, byHandle } of this.#sources) {
      const isAllByHandle = state.writeCount - all === recent.count - byHandle;
      if (!isAllByHandle || !recent.reachesBack(byHandle)) return -1;
      written += recent.count - byHandle;
    }
    let count = this.#listTouched(written);
    if (count < 0) return count;
    const entities = this.#entities;
    for (const { recent, byHandle } of this.#sources)
      for (let at = byHandle; at < recent.count; at++) entities[count++] = recent.indexAt(at);
    return count;
  }

  /** The same for structural changes alone, with room for `more` after them. */
  #listTouched(more: number): number {
    const { native } = this.storage.mirror;
    const count = native.touchedPositions(this.id, more, this.#entities);
    if (count < 0 || count + more <= this.#entities.length) return count;
    this.#entities = allocateExchange(Float64Array, 2 * (count + more));
    return this.#listTouched(more);
  }

  /** The entity that has this index if it belongs, and otherwise the index. */
  #memberAt(index: number): number {
    const generation = this.storage.mirror.slots[index * slotWords + slotGeneration];
    const entity = (generation * maxSlots + index) as Entity;
    return this.selection.has(entity) ? entity : index;
  }
}
