// Keeps a world's spatial indexes current. Writes are noticed by their count and not by comparing, so
// that a search changes nothing about what readers and observers are told.
import { natively, translate } from "../native/addon.js";
import type { ComponentState } from "../native/component-state.js";
import type { Storage } from "../native/storage.js";
import { Selection } from "../query/selection.js";
import { Shape } from "../query/shape.js";
import { Condition } from "../schema/conditions.js";
import { EcsError } from "../schema/errors.js";
import type { FieldInfo } from "../schema/info.js";
import type { SpatialInfo } from "../schema/spatial.js";
import { Patches } from "./patches.js";
import { Searches } from "./searches.js";

/** A spatial index in one world. */
export class LiveIndex {
  /** Its place among the store's indexes. */
  readonly id: number;
  isRegistered = false;
  readonly #selection: Selection;
  readonly #states: ComponentState[];
  readonly #search: (id: number, exchange: Float64Array) => number;
  readonly #patches: Patches;
  #face: Searches | undefined;
  #lateFace: Searches | undefined;
  /** What `#activity` was at the last capture, or NaN if a write since may not have moved it. */
  #capturedAt = Number.NaN;

  constructor(
    private readonly storage: Storage,
    readonly info: SpatialInfo,
  ) {
    const { axes, radius, cellSize, filter } = info;
    const read = [...new Set([axes[0].component, (radius ?? axes[0]).component])];
    this.#states = read.map((component) => storage.components.stateOf(component));
    const terms = [...read.map((component) => Condition.has(component)), ...filter];
    this.#selection = new Selection(storage, new Shape(terms));
    const { native } = storage.mirror;
    const ids = axes.map(({ id }) => id);
    this.id = natively(() => native.addSpatialIndex(ids, radius?.id, cellSize));
    this.#search = native.searcher();
    this.#patches = new Patches(storage, this.id, this.#selection, this.#states);
  }

  /** Searches that see a system's start. From here on, each JavaScript system starts with a capture. */
  face(): Searches {
    if (this.#face === undefined) {
      if (this.storage.runningScripts > 0) this.#capture();
      this.storage.beforeScripts.push(() => this.#capture());
      for (const state of this.#states) this.storage.capturedStates.add(state);
      this.#face = new Searches(this.info, this);
    }
    return this.#face;
  }

  register(): void {
    this.face();
    this.isRegistered = true;
  }

  /** Searches that see the moment of a system's first one. They need a copy of their own. */
  lateFace(): Searches {
    if (this.#lateFace !== undefined) return this.#lateFace;
    const { storage, info } = this;
    const own = new LiveIndex(storage, info);
    let isFixed = false;
    storage.beforeScripts.push(() => {
      isFixed = false;
    });
    const refresh = () => {
      if (!isFixed || storage.runningScripts === 0) own.#capture();
      isFixed = true;
    };
    this.#lateFace = new Searches(info, { refresh, ask: (exchange) => own.ask(exchange) });
    return this.#lateFace;
  }

  /** To be called at the start of a kernel that uses it. */
  prepare(): void {
    this.#capture();
    natively(() => this.storage.mirror.native.buildGrid(this.id));
  }

  /** Inside a system, the capture at its start stands. */
  refresh(): void {
    if (this.storage.runningScripts === 0) this.#capture();
  }

  /** Captures positions part of the way to those in `later`. No writes may come between. */
  captureBetween(later: Storage, fraction: number, blends: (field: FieldInfo) => boolean): void {
    const { axes, radius } = this.info;
    this.#capturedAt = Number.NaN;
    this.#capture();
    if (fraction === 0) return;
    for (const { info } of this.#states) later.components.stateOf(info);
    const [x, y, z, r] = [axes[0], axes[1], axes[2], radius].map((it) => !!it && blends(it));
    const { native } = this.storage.mirror;
    natively(() => native.blendPositions(this.id, later.mirror.native, fraction, [x, y, z, r]));
  }

  ask(exchange: Float64Array): number {
    try {
      return this.#search(this.id, exchange);
    } catch (thrown) {
      throw translate(thrown);
    }
  }

  #activity(): number {
    return this.#states.reduce((sum, state) => sum + state.writeCount, this.storage.mirror.version);
  }

  #capture(): void {
    const { mirror, walks } = this.storage;
    if (this.#capturedAt === this.#activity() && !mirror.isExposed) return;
    const query = this.#selection.native().id;
    const { picksRows } = this.#selection.shape;
    const areWritesKnown = !Number.isNaN(this.#capturedAt) && !mirror.isExposed;
    if (!areWritesKnown || !this.#patches.tryCapture(query))
      natively(() => mirror.native.capturePositions(this.id, query, picksRows));
    this.#patches.mark(query);
    const isOpen =
      walks.queue !== undefined && this.#states.some((it) => it.openedIn === walks.serial);
    this.#capturedAt = isOpen ? Number.NaN : this.#activity();
  }
}

const indexes = new WeakMap<Storage, Map<string, LiveIndex>>();

export function liveIndex(storage: Storage, info: SpatialInfo): LiveIndex {
  storage.mirror.checkOpen();
  const byName = indexes.get(storage) ?? new Map<string, LiveIndex>();
  let index = byName.get(info.name);
  if (index === undefined) {
    index = new LiveIndex(storage, info);
    indexes.set(storage, byName.set(info.name, index));
  }
  if (index.info === info) return index;
  const remedy = "define it once and import it, or rename one of them";
  const message = `this world already has another spatial index named ${info.name}: ${remedy}`;
  throw new EcsError("DUPLICATE_NAME", message);
}
