import type { NativeKernel } from "../host/addon.js";
import type { Selection } from "../query/selection.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { LiveIndex } from "../spatial/live-index.js";
import type { ComponentState } from "../store/component-state.js";
import { SCRIPT } from "../store/mode.js";
import { compile } from "./compile.js";
import type { SystemScope } from "./context.js";
import { type Replayer, replayerFor } from "./effects.js";

/** A kernel system in one world. */
export class KernelSystem {
  readonly kernel: NativeKernel;
  /** Makes the calls that a run has recorded, if the kernel has any effects. */
  readonly replay: Replayer | undefined;
  /** The spatial indexes in its uses. */
  readonly indexes: LiveIndex[] = [];
  /** For each use, the number of its definition or its index. */
  readonly ids: number[];
  readonly #written: ComponentState[];

  constructor(
    readonly system: SystemInfo,
    readonly scope: SystemScope,
    readonly selection: Selection,
  ) {
    this.kernel = compile(system, scope.uses);
    this.replay = replayerFor(this.kernel, scope);
    this.ids = scope.uses.map(([, used]) => {
      if (used.kind !== "spatial") return "info" in used ? used.info.id : 0;
      const index = scope.surroundings.indexes.of(used.index);
      // As in any system's uses, the world has then met it.
      scope.surroundings.indexes.fromStart(used.index);
      this.indexes.push(index);
      return index.id;
    });
    this.#written = selection.states.filter((_, at) => selection.shape.accesses[at].writable);
  }

  /** Picked rows are copied for the kernel, and a query that no cache holds can be replaced. */
  get runsAlone(): boolean {
    const { picksRows, leaves } = this.selection.shape;
    return picksRows || leaves.some(({ test }) => test === "where");
  }

  /** Effects move rows, and watched values are compared after each system. */
  get endsBatch(): boolean {
    const isWatched = this.#written.some((state) => state.writes);
    return this.replay !== undefined || this.runsAlone || isWatched;
  }

  /**
   * Whether the spatial indexes must be captured before it, for a system around it or an observer of
   * its effects. If it moves nothing, those can have their capture afterwards, when there are any.
   */
  get capturesFirst(): boolean {
    const { indexes, storage } = this.scope.surroundings;
    if (!indexes.areInUse) return false;
    if (storage.mode.isIn(SCRIPT)) return true;
    if (this.replay === undefined || storage.tell.changing === undefined) return false;
    for (let at = 0; at < this.#written.length; at++)
      if (indexes.captured.has(this.#written[at])) return true;
    return false;
  }
}
