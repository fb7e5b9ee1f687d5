// Which of a replicator's components have been written to since its last capture, and where.
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { ComponentState } from "../../store/component-state.js";
import { RecentWrites } from "../../store/recent-writes.js";

/** Reading one entity anew costs about as much as comparing this many. */
const READING_COST = 32;
const ALWAYS_READ = 16;

/** A component, and its counts of writes at the last capture. */
interface Source {
  readonly state: ComponentState;
  readonly recent: RecentWrites;
  /** A buffer's view can be written to at any time. */
  readonly hasBuffers: boolean;
  all: number;
  byHandle: number;
  byQuery: number;
}

export class WriteLog {
  readonly #sources: Source[];
  #numbers = new Float64Array(64);
  #length = 0;

  constructor(
    private readonly storage: TrackedStorage,
    infos: Iterable<ComponentInfo>,
  ) {
    const carried = [...new Set(infos)].filter((it) => it.isCarried && it.fields.length > 0);
    this.#sources = carried.map((info) => {
      const state = storage.components.stateOf(info);
      state.recentWrites ??= new RecentWrites();
      const hasBuffers = info.fields.some(({ codec }) => codec.kind === "buffer");
      return { state, recent: state.recentWrites, hasBuffers, all: -1, byHandle: 0, byQuery: 0 };
    });
  }

  /** As the addon's `encode` takes them. It holds until the next call. */
  take(teleported: Iterable<number>): Float64Array {
    this.#length = 0;
    let start = this.#beginList();
    const known = this.#sources.filter((it) => this.#putScans(it));
    start = this.#beginList(start);
    for (const { recent, byHandle } of known)
      for (let at = byHandle; at < recent.count; at++) this.#put(recent.indexAt(at));
    start = this.#beginList(start);
    for (const entity of teleported) this.#put(entity);
    this.#beginList(start);
    for (const source of this.#sources) {
      source.all = source.state.writeCount;
      source.byHandle = source.recent.count;
      source.byQuery = source.recent.openings;
    }
    return this.#numbers;
  }

  /** Returns whether that leaves only the writes by handle. */
  #putScans({ state, recent, hasBuffers, all, byHandle, byQuery }: Source): boolean {
    const { mirror, entities } = this.storage;
    const [single, opened] = [recent.count - byHandle, recent.openedSince(byQuery)];
    const isKnown =
      opened !== undefined &&
      state.writeCount - all === single + recent.openings - byQuery &&
      recent.reachesBack(byHandle) &&
      (single <= ALWAYS_READ || single * READING_COST < entities.count) &&
      !(hasBuffers || mirror.isExposed);
    for (const query of isKnown ? opened : [0]) {
      this.#put(state.info.id);
      this.#put(query);
    }
    return isKnown;
  }

  /** Ends the list that began at `start`. */
  #beginList(start?: number): number {
    if (start !== undefined) this.#numbers[start - 1] = this.#length - start;
    this.#put(0);
    return this.#length;
  }

  #put(number: number): void {
    if (this.#length === this.#numbers.length) {
      const numbers = new Float64Array(2 * this.#length);
      numbers.set(this.#numbers);
      this.#numbers = numbers;
    }
    this.#numbers[this.#length++] = number;
  }
}
