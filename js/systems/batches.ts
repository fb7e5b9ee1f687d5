// Turns consecutive kernel systems into the native calls that run them.

import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { NativeExecutor } from "../host/addon.js";
import { EcsError, type EcsErrorCode, LABEL } from "../schema/errors/index.js";
import type { Tracer } from "../store/listeners.js";
import { SCRIPT } from "../store/mode.js";
import type { Callers } from "./effects.js";
import { blame, type Failures, systemFailed } from "./failures.js";
import type { KernelSystem } from "./kernels.js";
import { tellKernels, tellWork } from "./timing.js";
import type { Stage } from "./turns.js";
import { runTurns, type Turn } from "./turns.js";

export interface BatchHost {
  readonly storage: TrackedStorage;
  readonly executor: NativeExecutor;
  readonly failures: Failures;
  readonly tracer: Tracer | undefined;
}

/** Runs consecutive kernels: together, unless something now needs what lies between two of them. */
export function batchStage(host: BatchHost, kernels: readonly KernelSystem[]): Stage {
  if (kernels.length === 1) return nativeStage(host, kernels);
  const { comparison } = host.storage;
  const [last, plannedFor] = [kernels[kernels.length - 1], comparison.revision];
  const together = inCalls(host, cutAtIndexes(kernels), false);
  const singly = kernels.map((it) => [it]);
  let apart: Stage | undefined;
  return (dt, tick) => {
    // A system of this very pass may have begun to watch what they write.
    if (comparison.revision === plannedFor && !last.capturesFirst) return together(dt, tick);
    apart ??= inCalls(host, singly, true);
    apart(dt, tick);
  };
}

/** A kernel that has a spatial index waits for those before, to capture it. */
function cutAtIndexes(kernels: readonly KernelSystem[]): KernelSystem[][] {
  const calls: KernelSystem[][] = [];
  for (const kernel of kernels) {
    if (calls.length === 0 || kernel.indexes.length > 0) calls.push([]);
    calls[calls.length - 1].push(kernel);
  }
  return calls;
}

/** One native call for each list. */
function inCalls(host: BatchHost, calls: readonly KernelSystem[][], compares: boolean): Stage {
  const turns = calls.map(
    (kernels): Turn => ({ stage: nativeStage(host, kernels), system: kernels[0].system }),
  );
  if (turns.length === 1) return turns[0].stage;
  const comparison = compares ? host.storage.comparison : undefined;
  return (dt, tick) => {
    const error = runTurns(turns, dt, tick, comparison, host.failures);
    if (error !== undefined) throw error;
  };
}

/** Runs them in one native call. */
function nativeStage(host: BatchHost, kernels: readonly KernelSystem[]): Stage {
  const { storage, executor, failures, tracer } = host;
  const { mirror, commandBuffer } = storage;
  const [{ selection: first, runsAlone, indexes, system: leader }] = kernels;
  const { picksRows } = first.shape;
  const connect = () => {
    const entries = kernels.map(({ system, kernel, ids, selection }) => ({
      system: system.name,
      kernel,
      query: selection.native().id,
      components: selection.states.map(({ info }) => info.id),
      uses: ids,
    }));
    const native = executor.batch(mirror.native, entries, picksRows);
    return { query: entries[0].query, native, run: native.runner() };
  };
  const written = kernels.flatMap(({ selection }) =>
    selection.shape.accesses.flatMap(({ writable }, at) => (writable ? { selection, at } : [])),
  );
  const last = kernels[kernels.length - 1];
  const { system, scope, replay } = last;
  const { random, indexes: all } = scope.surroundings;
  // Made in its first turn, where a `where` function that throws fails only its own system.
  let batch!: ReturnType<typeof connect>;
  let hasCaptured = false;
  const prepare = () => {
    mirror.sync();
    hasCaptured = last.capturesFirst;
    if (hasCaptured) all.capture();
    for (let i = 0; i < indexes.length; i++) indexes[i].prepare();
    if (batch === undefined || (runsAlone && first.native().id !== batch.query)) batch = connect();
    for (let i = 0; i < written.length; i++) {
      const { selection, at } = written[i];
      if (picksRows) selection.openPicked(at);
      else selection.openTables(at);
    }
  };
  /** What cannot be prepared is the first kernel's failure, and the others run without it. */
  const runOthers = (thrown: unknown, dt: number, tick: number) => {
    const others = kernels
      .slice(1)
      .map((it): Turn => ({ stage: nativeStage(host, [it]), system: it.system }));
    const error = failures.join(undefined, blame(thrown, leader));
    return runTurns(others, dt, tick, undefined, failures, error);
  };
  const takeFailures = () => {
    let error: Error | undefined;
    for (const { kernel, entity, code, message } of batch.native.takeFailures()) {
      const own = new EcsError(code as EcsErrorCode, message);
      if (entity !== undefined) Object.assign(own, { entity });
      error = failures.join(error, blame(own, kernels[kernel].system));
    }
    return error;
  };
  const call = (dt: number, tick: number) => {
    try {
      return batch.run(dt, tick, random.seed) ? takeFailures() : undefined;
    } catch (thrown) {
      return failures.join(undefined, blame(mirror.failure(thrown), leader));
    }
  };
  const applyEffects = (error: Error | undefined) => {
    const words = batch.native.takeEffects();
    if (words === null || mirror.disposed) return error;
    const { native } = batch;
    let entity: number | null = null;
    const callers: Callers = {
      callerOf: (effect) => native.callerOf(effect),
      noteFailed(caller) {
        entity ??= caller;
        return !failures.stopsAtFirst;
      },
    };
    const outer = storage.mode.enter(SCRIPT);
    try {
      if (!hasCaptured && storage.tell.changing !== undefined) all.capture();
      commandBuffer.hold(() => replay?.(words, callers));
      return error;
    } catch (thrown) {
      const own = systemFailed(system, system[LABEL], thrown);
      return failures.join(error, entity === null ? own : Object.assign(own, { entity }));
    } finally {
      storage.mode.leave(outer);
    }
  };
  const names = kernels.map((it) => it.system.name);
  const callTraced = (tracer: Tracer, start: number, dt: number, tick: number) => {
    const calledAt = performance.now();
    batch.native.startTiming();
    const error = call(dt, tick);
    const work = tellWork(tracer, names, calledAt, batch.native.takeTimings());
    const mark = tellKernels(tracer, names, start, work);
    try {
      return replay === undefined ? error : applyEffects(error);
    } finally {
      tracer.end(mark);
    }
  };
  return (dt, tick) => {
    const start = tracer === undefined ? 0 : performance.now();
    try {
      prepare();
    } catch (thrown) {
      throw runOthers(thrown, dt, tick);
    }
    let error = tracer === undefined ? call(dt, tick) : callTraced(tracer, start, dt, tick);
    // Calling it would allocate, for the closures in it.
    if (tracer === undefined && replay !== undefined) error = applyEffects(error);
    if (error !== undefined) throw error;
  };
}
