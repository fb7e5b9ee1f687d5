import { LiveEventReader } from "../changes/events.js";
import type { BatchEntry, NativeKernel } from "../host/addon.js";
import type { Selection } from "../query/selection.js";
import type { Explanation } from "../schema/api/system.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { LiveIndex } from "../spatial/live-index.js";
import type { ComponentState } from "../store/component-state.js";
import { SCRIPT } from "../store/mode.js";
import { compile } from "./compile.js";
import type { SystemScope } from "./context.js";
import { type Effect, Replayer } from "./effects.js";
import { type KernelRows, kernelRowsOf } from "./kernel-rows.js";
import { Recipes } from "./recipes.js";

const IN_GRID_ORDER = "it searches, so the rows of a large table are copied in the grid's order";

/** A kernel system in one world. */
export class KernelSystem {
  readonly effects: readonly Effect[];
  readonly recipes: Recipes;
  /** The spatial indexes in its uses. */
  readonly indexes: LiveIndex[] = [];
  readonly #kernel: NativeKernel;
  readonly #rows: KernelRows;
  /** For each use, the number of its definition or its index. */
  readonly #ids: number[];
  /** The places of the arguments that it may write to. */
  readonly #writable: number[];
  readonly #written: ComponentState[];
  #replayer: Replayer | undefined;

  constructor(
    readonly system: SystemInfo,
    readonly scope: SystemScope,
    readonly selection: Selection,
  ) {
    const { indexes, storage } = scope.surroundings;
    this.#rows = kernelRowsOf(system.shape);
    this.#kernel = compile(system, scope.entries, this.#rows);
    this.effects = this.#kernel.effects();
    const uses = scope.entries.map(([, used]) => used);
    this.recipes = new Recipes(this.effects, uses);
    for (const info of this.recipes.changed) storage.components.stateOf(info);
    this.#ids = uses.map((used) => {
      if (used.kind !== "spatial") return "info" in used ? used.info.id : 0;
      const index = indexes.of(used.index);
      // As in any system's uses, the world has then met it.
      indexes.fromStart(used.index);
      this.indexes.push(index);
      return index.id;
    });
    this.#writable = selection.shape.accesses.flatMap(({ writable }, at) => (writable ? at : []));
    const own = this.#writable.map((at) => selection.states[at]);
    this.#written = [...own, ...scope.accumulators.states];
  }

  get replayer(): Replayer {
    this.#replayer ??= new Replayer(this.effects, this.scope);
    return this.#replayer;
  }

  /** A query that no cache holds can be replaced, and JavaScript may have to judge new tables. */
  get runsAlone(): boolean {
    return this.selection.shape.leaves.some((leaf) => leaf.test === "where" || "target" in leaf);
  }

  get writesWatched(): boolean {
    return this.#written.some((state) => state.writes);
  }

  /** Watched values are compared after each system, and a structural change can carry some. */
  get endsBatch(): boolean {
    const { components } = this.scope.surroundings.storage;
    const { changed, areComplete } = this.recipes;
    const addsWatched = changed.some((info) => components.stateOf(info).writes);
    return !areComplete || this.runsAlone || this.writesWatched || addsWatched;
  }

  /** Whether JavaScript must make its calls now. */
  get leavesCalls(): boolean {
    const { records, areComplete, despawns, changed } = this.recipes;
    if (!records) return false;
    const { applier, components, mode } = this.scope.surroundings.storage;
    if (!areComplete || mode.isBuffering || !applier.mayApplyInBulk) return true;
    return components.areObserved(changed, despawns);
  }

  /**
   * Whether the spatial indexes must be captured before it, for a system around it or an observer of
   * its effects. If it moves nothing, those can have their capture afterwards, when there are any.
   */
  get capturesFirst(): boolean {
    const { indexes, storage } = this.scope.surroundings;
    if (!indexes.areInUse) return false;
    if (storage.mode.isIn(SCRIPT)) return true;
    if (storage.tell.changing === undefined || !this.leavesCalls) return false;
    for (let at = 0; at < this.#written.length; at++)
      if (indexes.captured.has(this.#written[at])) return true;
    return false;
  }

  entry(): BatchEntry {
    const { system, scope, selection } = this;
    const events = scope.events && LiveEventReader.subscriptionOf(scope.events);
    return {
      system: system.name,
      kernel: this.#kernel,
      query: selection.native().id,
      picksRows: this.#rows.arePicked,
      events: events?.id,
      components: (events ? [events.state] : selection.states).map(({ info }) => info.id),
      uses: this.#ids,
      recipes: this.recipes.list,
      accumulators: scope.accumulators.description,
    };
  }

  /** To be called before each run. */
  open(): void {
    const { selection, scope } = this;
    for (let i = 0; i < this.#writable.length; i++) {
      const at = this.#writable[i];
      const state = selection.states[at];
      if (this.#rows.arePicked || !state.isInTables) state.openSome();
      else selection.openTables(at);
    }
    scope.accumulators.open();
    if (scope.events !== undefined) LiveEventReader.putBack(scope.events);
  }

  explain(): Explanation {
    const { vectorized, lanes, reason, searches } = this.#kernel.explain();
    const copies = this.#rows.copies ?? (searches ? IN_GRID_ORDER : undefined);
    return { vectorized, lanes, ...(reason && { reason }), ...(copies && { copies }) };
  }
}
