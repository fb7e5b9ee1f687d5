import { type NativeExecutor, type NativeKernel, natively } from "../native/addon.js";
import type { ComponentState } from "../native/component-state.js";
import type { Storage } from "../native/storage.js";
import type { Tracer } from "../native/tracer.js";
import type { Selection } from "../query/selection.js";
import { failure, LABEL } from "../schema/check.js";
import { type LiveIndex, liveIndex } from "../spatial/live-index.js";
import { compile } from "./compile.js";
import type { SystemScope } from "./context.js";
import { replayerFor } from "./effects.js";
import type { SystemInfo } from "./system.js";
import { tellKernels, tellWork } from "./timing.js";

export type Stage = (dt: number, tick: number) => void;

/** A kernel system in one world. */
export class KernelSystem {
  readonly kernel: NativeKernel;
  /** Makes the calls that a run has recorded, if the kernel has any effects. */
  readonly replay: ((words: Float64Array) => void) | undefined;
  /** The spatial indexes in its uses. */
  readonly indexes: LiveIndex[] = [];
  /** For each use, the number of its definition or its index. */
  readonly ids: number[];
  readonly #canFault: boolean;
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
      const index = liveIndex(selection.storage, used.index);
      // As in any system's uses, the world has then met it.
      index.face();
      this.indexes.push(index);
      return index.id;
    });
    this.#canFault = this.kernel.canFault();
    this.#written = selection.states.filter((_, at) => selection.shape.accesses[at].writable);
  }

  /** Picked rows are copied for the kernel, and a query that no cache holds can be replaced. */
  get runsAlone(): boolean {
    const { picksRows, leaves } = this.selection.shape;
    return picksRows || leaves.some(({ test }) => test === "where");
  }

  /** A fault skips the rest of the step, effects move rows, and watched values are compared after each system. */
  get endsBatch(): boolean {
    const isWatched = this.#written.some((state) => state.writes);
    return this.#canFault || this.replay !== undefined || this.runsAlone || isWatched;
  }

  /**
   * Whether the spatial indexes must be captured before it, for a system around it or an observer of
   * its effects. If it moves nothing, those can have their capture afterwards, when there are any.
   */
  get capturesFirst(): boolean {
    const { applier, beforeScripts, capturedStates, runningScripts } = this.selection.storage;
    if (beforeScripts.length === 0) return false;
    if (runningScripts > 0) return true;
    if (this.replay === undefined || applier.hooks === undefined) return false;
    for (let at = 0; at < this.#written.length; at++)
      if (capturedStates.has(this.#written[at])) return true;
    return false;
  }
}

/** Runs consecutive kernels: together, unless something now needs what lies between two of them. */
export function batchStage(
  storage: Storage,
  executor: NativeExecutor,
  kernels: readonly KernelSystem[],
  tracer: Tracer | undefined,
): Stage {
  const together = indexedStage(storage, executor, kernels, tracer);
  if (kernels.length === 1) return together;
  const { comparison } = storage;
  const [last, plannedFor] = [kernels[kernels.length - 1], comparison.revision];
  let apart: Stage[] | undefined;
  return (dt, tick) => {
    // A system of this very pass may have begun to watch what they write.
    if (comparison.revision === plannedFor && !last.capturesFirst) return together(dt, tick);
    apart ??= kernels.map((kernel) => nativeStage(storage, executor, [kernel], tracer));
    for (let at = 0; at < apart.length; at++) {
      if (at > 0) comparison.flush();
      apart[at](dt, tick);
    }
  };
}

/** A kernel that has a spatial index waits for those before, to capture it. */
function indexedStage(
  storage: Storage,
  executor: NativeExecutor,
  kernels: readonly KernelSystem[],
  tracer: Tracer | undefined,
): Stage {
  const cut = kernels.findLastIndex(({ indexes }) => indexes.length > 0);
  if (cut <= 0) return nativeStage(storage, executor, kernels, tracer);
  const earlier = indexedStage(storage, executor, kernels.slice(0, cut), tracer);
  const later = nativeStage(storage, executor, kernels.slice(cut), tracer);
  return (dt, tick) => {
    earlier(dt, tick);
    later(dt, tick);
  };
}

/** Runs them in one native call. */
function nativeStage(
  storage: Storage,
  executor: NativeExecutor,
  kernels: readonly KernelSystem[],
  tracer: Tracer | undefined,
): Stage {
  const { mirror, walks } = storage;
  const [{ selection: first, runsAlone, indexes }] = kernels;
  const { picksRows } = first.shape;
  const connect = () => {
    const entries = kernels.map(({ system, kernel, ids, selection }) => ({
      system: system.name,
      kernel,
      query: selection.native().id,
      components: selection.states.map(({ info }) => info.id),
      uses: ids,
    }));
    const native = natively(() => executor.batch(mirror.native, entries, picksRows));
    return { query: entries[0].query, native, run: native.runner() };
  };
  const written = kernels.flatMap(({ selection }) =>
    selection.shape.accesses.flatMap(({ writable }, at) => (writable ? { selection, at } : [])),
  );
  const last = kernels[kernels.length - 1];
  const { system, scope, replay } = last;
  let batch = connect();
  let hasCaptured = false;
  const capture = () => {
    for (const prepare of storage.beforeScripts) prepare();
  };
  const prepare = () => {
    mirror.sync();
    hasCaptured = last.capturesFirst;
    if (hasCaptured) capture();
    for (let i = 0; i < indexes.length; i++) indexes[i].prepare();
    if (runsAlone && first.native().id !== batch.query) batch = connect();
    for (let i = 0; i < written.length; i++) {
      const { selection, at } = written[i];
      if (picksRows) selection.openPicked(at);
      else selection.openTables(at);
    }
  };
  const call: Stage = (dt, tick) => {
    try {
      batch.run(dt, tick, scope.random.seed);
    } catch (thrown) {
      throw mirror.failure(thrown);
    }
  };
  const applyEffects = () => {
    if (replay === undefined) return;
    const words = batch.native.takeEffects();
    if (words === null) return;
    storage.runningScripts++;
    try {
      if (!hasCaptured && storage.applier.hooks !== undefined) capture();
      walks.hold(() => replay(words));
    } catch (thrown) {
      throw failure("SYSTEM_FAILED", system[LABEL], thrown);
    } finally {
      storage.runningScripts--;
    }
  };
  if (tracer === undefined) {
    return (dt, tick) => {
      prepare();
      try {
        call(dt, tick);
      } finally {
        // Calling it would allocate, for the closure in it.
        if (replay !== undefined) applyEffects();
      }
    };
  }

  const names = kernels.map((it) => it.system.name);
  return (dt, tick) => {
    const start = performance.now();
    prepare();
    const calledAt = performance.now();
    batch.native.startTiming();
    try {
      call(dt, tick);
    } finally {
      const work = tellWork(tracer, names, calledAt, batch.native.takeTimings());
      const mark = tellKernels(tracer, names, start, work);
      try {
        applyEffects();
      } finally {
        tracer.end(mark);
      }
    }
  };
}
