// Keeps a world's spatial indexes current. Writes are noticed by their count and not by comparing, so
// that a search changes nothing about what readers and observers are told.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { Selection } from "../query/selection.js";
import { Condition } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import { CHILD_OF } from "../schema/relations.js";
import { Shape } from "../schema/shape.js";
import type { SpatialInfo } from "../schema/spatial.js";
import type { ComponentState } from "../store/component-state.js";
import { Patches } from "./patches.js";

export const readBy = ({ axes, radius }: SpatialInfo): ComponentInfo[] => [
  ...new Set([axes[0].component, (radius ?? axes[0]).component]),
];

/** The entities that an index holds. */
export function selectionOf(storage: TrackedStorage, info: SpatialInfo): Selection {
  const terms = [...readBy(info).map((component) => Condition.has(component)), ...info.filter];
  return new Selection(storage, new Shape(terms));
}

/** A spatial index in one world. */
export class LiveIndex {
  /** Its place among the store's indexes. */
  readonly id: number;
  /** The components that it reads. */
  readonly states: ComponentState[];
  readonly #selection: Selection;
  readonly #search: (id: number, exchange: Float64Array) => number;
  readonly #patches: Patches;
  /** What `#activity` was at the last capture, or NaN if a write since may not have moved it. */
  #capturedAt = Number.NaN;

  constructor(
    private readonly storage: TrackedStorage,
    readonly info: SpatialInfo,
  ) {
    const { axes, radius, cellSize } = info;
    this.states = readBy(info).map((component) => storage.components.stateOf(component));
    this.#selection = selectionOf(storage, info);
    const { native } = storage.mirror;
    const ids = axes.map(({ id }) => id);
    this.id = native.addSpatialIndex(ids, radius?.id, cellSize);
    this.#search = native.searcher();
    this.#patches = new Patches(storage, this.id, this.#selection, this.states);
  }

  /** Captures positions part of the way to those in `later`. No writes may come between. */
  captureBetween(
    later: TrackedStorage,
    fraction: number,
    blends: (field: FieldInfo) => boolean,
    jumped: Iterable<Entity>,
  ): void {
    const { axes, radius } = this.info;
    this.#capturedAt = Number.NaN;
    this.capture();
    if (fraction === 0) return;
    for (const { info } of this.states) later.components.stateOf(info);
    const [x, y, z, r] = [axes[0], axes[1], axes[2], radius].map((it) => !!it && blends(it));
    const { native } = this.storage.mirror;
    native.blendPositions(
      this.id,
      later.mirror.native,
      fraction,
      [x, y, z, r],
      CHILD_OF.id,
      [...jumped].sort((a, b) => a - b),
    );
  }

  ask(exchange: Float64Array): number {
    return this.#search(this.id, exchange);
  }

  #activity(): number {
    return this.states.reduce((sum, state) => sum + state.writeCount, this.storage.mirror.version);
  }

  capture(): void {
    const { mirror, commandBuffer } = this.storage;
    if (this.#capturedAt === this.#activity() && !mirror.isExposed) return;
    const query = this.#selection.native().id;
    const { picksRows } = this.#selection.shape;
    const areWritesKnown = !Number.isNaN(this.#capturedAt) && !mirror.isExposed;
    if (!areWritesKnown || !this.#patches.tryCapture(query))
      mirror.native.capturePositions(this.id, query, picksRows);
    this.#patches.mark(query);
    const isOpen = this.states.some((it) => it.isOpenIn(commandBuffer));
    this.#capturedAt = isOpen ? Number.NaN : this.#activity();
  }
}
