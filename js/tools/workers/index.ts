import { needsAddon } from "../../host/addon.js";
import { Executor } from "../../host/executor.js";
import { fileUrlOf } from "../../host/platform.js";
import { checkInteger, checkOptions, EcsError, expected } from "../../schema/errors/index.js";
import { placeOf } from "../../schema/system/parallel.js";
import { World } from "../../world/world.js";
import { backendOf } from "./backend.js";
import { Pool } from "./pool.js";

/** How `attachWorkers` starts and limits its threads. */
export interface WorkersOptions {
  /** The default is one for each core, within a container's CPU quota. */
  count?: number;
  /** The milliseconds that one run of a system may take. The default is 10,000. */
  timeout?: number;
  /** For a bundled program: the file that `colonnade/workers/thread` was bundled into. */
  workerUrl?: string | { readonly href: string };
}

/** A world's worker threads. */
export interface Workers extends AsyncDisposable {
  /** How many there are. */
  readonly count: number;
  /** Ends them, as disposing of the world does. `parallel` bodies then run on the calling thread. */
  close(): Promise<void>;
}

const NAME = "colonnade/workers";
const MAX_WORKERS = 256;

/** Each world's newest pool. */
const pools = new WeakMap<World, Pool>();
const closer = {
  name: NAME,
  install() {},
  dispose: (world: World) => void pools.get(world)?.close(),
};

/** As the addon counts them. Node 20's `availableParallelism` overlooks a container's CPU quota. */
function usableCores(): number {
  const executor = new Executor();
  executor.dispose();
  return executor.threads;
}

function withDefaults(options: WorkersOptions) {
  checkOptions(options, "attachWorkers", ["count", "timeout", "workerUrl"]);
  const {
    count = Math.min(usableCores(), MAX_WORKERS),
    timeout = 10_000,
    workerUrl = new URL("./thread.js", import.meta.url),
  } = options;
  const place = placeOf(workerUrl);
  if (place === undefined)
    throw expected("workerUrl must be a file's URL or absolute path", workerUrl);
  if (!(typeof timeout === "number" && timeout > 0))
    throw expected("timeout must be a number of milliseconds above 0", timeout);
  return { count: checkInteger(count, "count", 1, MAX_WORKERS), timeout, url: fileUrlOf(place) };
}

/**
 * Starts worker threads, on which the world's `parallel` systems run from then on.
 *
 * If a body throws, its system fails. If a worker dies or hangs, all are terminated and the world
 * is halted: it can be read and disposed of, but not stepped.
 *
 * If a bundler takes the package in, bundle `import "colonnade/workers/thread"` into a file of its
 * own, and name that in `workerUrl`. Both must load the same addon, and each `parallel` module
 * stays a file of its own.
 */
export async function attachWorkers(world: World, options: WorkersOptions = {}): Promise<Workers> {
  if (!(world instanceof World)) throw expected("attachWorkers takes a world first", world);
  needsAddon("attachWorkers()", "without it, `parallel` bodies run on the world's thread");
  const { count, timeout, url } = withDefaults(options);
  if (!world.hasPlugin(closer)) world.use(closer);
  if (pools.get(world)?.isClosed === false)
    throw new EcsError("NOT_ALLOWED_NOW", "this world has workers already: close those first");
  const pool = new Pool(count, timeout);
  const detach = world.schedule.attachBackend(backendOf(pool));
  pools.set(world, pool);
  try {
    await pool.start(url);
  } catch (thrown) {
    detach();
    throw thrown;
  }
  function close() {
    detach();
    return pool.close();
  }
  return { count, close, [Symbol.asyncDispose]: close };
}
