// One native call that runs kernels, and what JavaScript does before and after it.
import { settledForReader } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { NativeBatch, NativeExecutor } from "../host/addon.js";
import { EcsError, type EcsErrorCode, LABEL } from "../schema/errors/index.js";
import type { Tracer } from "../store/listeners.js";
import { SCRIPT } from "../store/mode.js";
import type { Callers } from "./effects.js";
import { blame, type Failures, systemFailed } from "./failures.js";
import type { KernelSystem } from "./kernels.js";
import { tellEvents, tellKernels, tellWork } from "./timing.js";
import { runTurns, type Stage, type Turn } from "./turns.js";

export interface BatchHost {
  readonly storage: TrackedStorage;
  readonly executor: NativeExecutor;
  readonly failures: Failures;
  readonly tracer: Tracer | undefined;
}

/** The bits of what a run returns. */
const [HAS_FAILED, HAS_MOVED_ROWS] = [1, 2];

interface Connection {
  readonly query: number;
  readonly native: NativeBatch;
  readonly run: ReturnType<NativeBatch["runner"]>;
}

/** Only the last kernel may leave its calls to JavaScript. */
export function kernelCall(host: BatchHost, kernels: readonly KernelSystem[]): Stage {
  const call = new KernelCall(host, kernels);
  return (dt, tick) => call.run(dt, tick);
}

class KernelCall {
  readonly #last: KernelSystem;
  readonly #runsAlone: boolean;
  readonly #records: boolean;
  readonly #despawns: boolean;
  readonly #readsEvents: boolean;
  /** Made in its first turn, where a `where` function that throws fails only its own system. */
  #batch!: Connection;
  #hasCaptured = false;
  #leavesCalls = false;

  constructor(
    private readonly host: BatchHost,
    private readonly kernels: readonly KernelSystem[],
  ) {
    this.#last = kernels[kernels.length - 1];
    this.#runsAlone = kernels[0].runsAlone;
    this.#records = kernels.some(({ recipes }) => recipes.records);
    this.#readsEvents = kernels.some(({ system }) => system.events);
    this.#despawns = kernels.some(({ recipes }) => recipes.despawns);
  }

  run(dt: number, tick: number): void {
    const { tracer } = this.host;
    const start = tracer === undefined ? 0 : performance.now();
    try {
      this.#prepare();
    } catch (thrown) {
      throw this.#runOthers(thrown, dt, tick);
    }
    let error = tracer === undefined ? this.#call(dt, tick) : this.#trace(tracer, start, dt, tick);
    if (tracer === undefined && this.#leavesCalls) error = this.#makeCalls(error);
    if (error !== undefined) throw error;
  }

  #prepare(): void {
    const { kernels, host } = this;
    const { indexes, selection } = kernels[0];
    host.storage.mirror.sync();
    this.#hasCaptured = this.#last.capturesFirst;
    if (this.#hasCaptured) this.#last.scope.surroundings.indexes.capture();
    for (let i = 0; i < indexes.length; i++) indexes[i].capture();
    if (
      this.#batch === undefined ||
      (this.#runsAlone && selection.native().id !== this.#batch.query)
    )
      this.#connect();
    for (let i = 0; i < kernels.length; i++) kernels[i].open();
    const { leavesCalls, recipes } = this.#last;
    this.#leavesCalls = leavesCalls || (recipes.records && host.failures.stopsAtFirst);
  }

  #connect(): void {
    const entries = this.kernels.map((it) => it.entry());
    const native = this.host.executor.batch(this.host.storage.mirror.native, entries);
    this.#batch = { query: entries[0].query, native, run: native.runner() };
  }

  /** What cannot be prepared is the first kernel's failure, and the others run without it. */
  #runOthers(thrown: unknown, dt: number, tick: number): Error | undefined {
    const { host, kernels } = this;
    const others = kernels
      .slice(1)
      .map((it): Turn => ({ stage: kernelCall(host, [it]), system: it.system }));
    const error = host.failures.join(undefined, blame(thrown, kernels[0].system));
    return runTurns(others, dt, tick, undefined, host.failures, error);
  }

  #call(dt: number, tick: number): Error | undefined {
    const { storage, failures } = this.host;
    const { applier, mirror, moments } = storage;
    const { seed } = this.#last.scope.surroundings.random;
    // A large number would be allocated in every call.
    const settled = this.#readsEvents ? settledForReader(storage, true) : 0;
    const records = this.#records;
    let outcome = HAS_MOVED_ROWS;
    try {
      if (records) applier.beforeBulk(this.#despawns);
      try {
        outcome = this.#batch.run(dt, tick, seed, moments.now, settled, this.#leavesCalls);
      } catch (thrown) {
        throw mirror.failure(thrown);
      } finally {
        if (records) applier.afterBulk((outcome & HAS_MOVED_ROWS) !== 0);
      }
      return outcome & HAS_FAILED ? this.#takeFailures() : undefined;
    } catch (thrown) {
      return failures.join(undefined, blame(thrown, this.kernels[0].system));
    }
  }

  #takeFailures(): Error | undefined {
    let error: Error | undefined;
    for (const {
      kernel,
      entity,
      isRefusal,
      code,
      message,
      call,
    } of this.#batch.native.takeFailures()) {
      const { system } = this.kernels[kernel];
      const cause = call
        ? this.kernels[kernel].replayer.errorOf(call)
        : new EcsError(code as EcsErrorCode, message);
      const own = isRefusal ? systemFailed(system, system[LABEL], cause) : blame(cause, system);
      if (entity !== undefined) Object.assign(own, { entity });
      error = this.host.failures.join(error, own);
    }
    return error;
  }

  #makeCalls(error: Error | undefined): Error | undefined {
    const { storage, failures } = this.host;
    const { native } = this.#batch;
    const words = native.takeCalls();
    if (words === null || storage.mirror.disposed) return error;
    const { system, scope, replayer } = this.#last;
    let entity: number | null = null;
    const callers: Callers = {
      callerOf: (effect) => native.callerOf(effect),
      noteFailed(caller) {
        if (system.events === undefined) entity ??= caller;
        return !failures.stopsAtFirst;
      },
    };
    const outer = storage.mode.enter(SCRIPT);
    try {
      if (!this.#hasCaptured && storage.tell.changing !== undefined)
        scope.surroundings.indexes.capture();
      storage.commandBuffer.hold(() => replayer.replay(words, callers));
      return error;
    } catch (thrown) {
      const own = systemFailed(system, system[LABEL], thrown);
      return failures.join(error, entity === null ? own : Object.assign(own, { entity }));
    } finally {
      storage.mode.leave(outer);
    }
  }

  #trace(tracer: Tracer, start: number, dt: number, tick: number): Error | undefined {
    const { native } = this.#batch;
    const names = this.kernels.map((it) => it.system.name);
    const calledAt = performance.now();
    native.startTiming();
    const error = this.#call(dt, tick);
    const sent = native.sentEvents();
    const work = tellWork(tracer, names, calledAt, native.takeTimings());
    const mark = tellKernels(tracer, names, start, work, (kernel, at) =>
      tellEvents(tracer, this.kernels[kernel], sent, kernel, at),
    );
    try {
      return this.#leavesCalls ? this.#makeCalls(error) : error;
    } finally {
      tracer.end(mark);
    }
  }
}
