import { checkInteger, checkOptions, EcsError, expected } from "../schema/errors/index.js";
import { addon, layout, type NativeExecutor } from "./addon.js";

export interface ExecutorOptions {
  /** Counts the thread that calls `step`. The default is one for each core. */
  threads?: number;
}

/** Totals since the executor was made, over all its worlds. */
export interface ExecutorStats {
  threads: number;
  /** Native calls that ran kernels. */
  batches: number;
  /** Those that were large enough to be split into tasks. */
  parallelBatches: number;
  tasks: number;
  /** Tasks that another thread than the caller ran. */
  poolTasks: number;
}

/** The native side of each `Executor`, or `null` once it is disposed. */
const natives = new WeakMap<object, NativeExecutor | null>();
/** How many worlds use each. The process's pool has users on other threads, and is not counted. */
const worldCounts = new WeakMap<NativeExecutor, number>();
let processWide: NativeExecutor | undefined;

/**
 * A pool of threads that runs kernels. Worlds can share one.
 *
 * By default all worlds of a process share one, with a thread for each core. `threads` counts the
 * calling thread, so 1 starts none. Work under about 20 µs stays on the calling thread. Threads
 * start with the first run that needs them, and end after a few seconds without work. After
 * `dispose()` its worlds go on, on the thread that steps them.
 */
export class Executor {
  readonly #native: NativeExecutor;
  readonly #threads: number;

  constructor(options: ExecutorOptions = {}) {
    checkOptions(options, "new Executor", ["threads"]);
    const { threads } = options;
    if (threads !== undefined) checkInteger(threads, "threads", 1, layout.maxThreads);
    this.#native = new addon.Executor(threads, false);
    this.#threads = this.#native.threads;
    natives.set(this, this.#native);
  }

  get threads(): number {
    return this.#threads;
  }

  stats(): ExecutorStats {
    return { ...this.#native.stats(), threads: this.threads };
  }

  /** Ends its threads for good. Worlds that use it go on, on the thread that steps them. */
  dispose(): void {
    natives.set(this, null);
    this.#native.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Without one, the pool that the whole process shares, worker threads included. */
export function nativeExecutor(executor: unknown): NativeExecutor {
  if (executor === undefined) {
    processWide ??= new addon.Executor(undefined, true);
    return processWide;
  }
  const native = natives.get(executor as object);
  if (native === undefined) throw expected("executor must be an Executor", executor);
  if (native !== null) return native;
  const remedy = "make a new one, or leave the option out for the process's own";
  throw new EcsError("INVALID_ARGUMENT", `the executor has been disposed: ${remedy}`);
}

/** Counts a world in, and gives what counts it out. The threads end with the last world. */
export function joinExecutor(native: NativeExecutor): () => void {
  if (native === processWide) return () => {};
  const count = (step: number) => {
    const worlds = (worldCounts.get(native) ?? 0) + step;
    worldCounts.set(native, worlds);
    return worlds;
  };
  let hasLeft = false;
  count(1);
  return () => {
    if (!hasLeft && count(-1) === 0) native.stopThreads();
    hasLeft = true;
  };
}
