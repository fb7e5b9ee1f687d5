import { checkInteger, checkOptions, expected } from "../schema/check.js";
import { addon, layout, type NativeExecutor, natively, translate } from "./addon.js";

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

/** A pool of threads that runs kernels. Worlds can share one. */
export interface Executor {
  readonly threads: number;
  stats(): ExecutorStats;
}

const made = new WeakSet<object>();

const ExecutorClass = class Executor extends addon.Executor {
  constructor(options: ExecutorOptions = {}) {
    checkOptions(options, "new Executor", ["threads"]);
    const { threads } = options;
    if (threads !== undefined) checkInteger(threads, "threads", 1, layout.maxThreads);
    try {
      super(threads, options === PROCESS_WIDE);
    } catch (thrown) {
      throw translate(thrown);
    }
    made.add(this);
  }
};

export const Executor: new (options?: ExecutorOptions) => Executor = ExecutorClass;

const PROCESS_WIDE = {};
let processWide: NativeExecutor | undefined;

/** Without one, the pool that the whole process shares, worker threads included. */
export function nativeExecutor(executor: unknown): NativeExecutor {
  if (executor === undefined) {
    processWide ??= natively(() => new ExecutorClass(PROCESS_WIDE));
    return processWide;
  }
  if (made.has(executor as object)) return executor as NativeExecutor;
  throw expected("executor must be an Executor", executor);
}
