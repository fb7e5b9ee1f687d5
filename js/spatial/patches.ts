// Brings an index's copy up to date entity by entity, while few have changed.
import { layout, natively } from "../native/addon.js";
import { allocate } from "../native/allocate.js";
import type { ComponentState } from "../native/component-state.js";
import { RecentWrites } from "../native/recent-writes.js";
import type { Storage } from "../native/storage.js";
import type { Selection } from "../query/selection.js";
import { type Entity, indexOf } from "../schema/entity.js";

const { maxSlots, slotGeneration, slotWords } = layout;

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
  #entities: Float64Array = new Float64Array(8);

  constructor(
    private readonly storage: Storage,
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
    const { mirror } = this.storage;
    if (query !== this.#query || mirror.restores !== this.#restores) return false;
    let written = 0;
    for (const { state, recent, all, byHandle } of this.#sources) {
      const isAllByHandle = state.writeCount - all === recent.count - byHandle;
      if (!isAllByHandle || !recent.reachesBack(byHandle)) return false;
      written += recent.count - byHandle;
    }
    let count = this.#listTouched(written);
    if (count < 0) return false;
    const entities = this.#entities;
    for (const { recent, byHandle } of this.#sources)
      for (let at = byHandle; at < recent.count; at++) entities[count++] = indexOf(recent.at(at));
    for (let at = 0; at < count; at++) entities[at] = this.#memberAt(entities[at]);
    natively(() => mirror.native.patchPositions(this.id, entities, count));
    return true;
  }

  /** Lists the indexes of structural changes, with room for `more` after them. -1 for too many. */
  #listTouched(more: number): number {
    const { native } = this.storage.mirror;
    const count = natively(() => native.touchedPositions(this.id, more, this.#entities));
    if (count < 0 || count + more <= this.#entities.length) return count;
    this.#entities = allocate(Float64Array, 2 * (count + more));
    return this.#listTouched(more);
  }

  /** The entity that has this index if it belongs, and otherwise the index. */
  #memberAt(index: number): number {
    const generation = this.storage.mirror.slots[index * slotWords + slotGeneration];
    const entity = (generation * maxSlots + index) as Entity;
    return this.selection.has(entity) ? entity : index;
  }
}
