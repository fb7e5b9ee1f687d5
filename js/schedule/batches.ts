// Turns consecutive kernel systems into the native calls that run them.
import { type NativeExecutor, natively } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import type { Tracer } from "../native/tracer.js";
import { failure, LABEL } from "../schema/check.js";
import type { KernelSystem, Stage } from "./kernels.js";
import { tellKernels, tellWork } from "./timing.js";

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
  const prepare = () => {
    mirror.sync();
    hasCaptured = last.capturesFirst;
    if (hasCaptured) storage.captureIndexes();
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
      if (!hasCaptured && storage.applier.hooks !== undefined) storage.captureIndexes();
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
