import { layout } from "../host/addon.js";
import type { Executor } from "../host/executor.js";
import { isProduction } from "../host/platform.js";
import { checkInteger, checkOptions, expected } from "../schema/errors/index.js";

export interface WorldOptions {
  /** Ticks a second, which makes each step's `dt`. The default is 60. */
  tickRate?: number;
  /** The most ticks that one `update` runs. Time beyond them is dropped. The default is 5. */
  maxCatchUp?: number;
  /** A safe integer, from which all random numbers follow. The default is 0. */
  seed?: number;
  /** The default is one pool for the whole process. */
  executor?: Executor;
  /** Entities to make slots for at the start. A world grows past it. */
  capacity?: number;
  /** A spawn past this many live entities is refused. */
  maxEntities?: number;
  /**
   * A change that needs more native memory than this for tables and entity slots is refused.
   *
   * It judges contents, not spare room, so a world and its restored copy refuse the same changes.
   * Transient components are counted apart; singletons, tilemaps and what readers keep are not
   * counted. It can refuse a removal, which needs a new row, but never a despawn. Near the limit
   * changes are slow, so leave a margin.
   */
  maxBytes?: number;
  /** The events or removals that may wait for one reader. The default is 1,048,576. */
  retention?: number;
  /** The commands that may wait for the next tick. The default is 65,536. */
  maxCommands?: number;
  /** The costly checks. They are on unless `NODE_ENV` is `production`. */
  checks?: boolean;
}

const KNOWN = `tickRate maxCatchUp seed executor capacity maxEntities maxBytes retention
  maxCommands checks`.split(/\s+/);

function limit(value: number | undefined, name: string, most: number, least = 0): number {
  if (value === undefined || value === Number.POSITIVE_INFINITY) return most;
  return checkInteger(value, name, least, most);
}

export function withDefaults(options: WorldOptions) {
  checkOptions(options, "new World", KNOWN);
  const {
    tickRate = 60,
    maxCatchUp = 5,
    seed = 0,
    capacity = 0,
    retention = 2 ** 20,
    maxCommands = 2 ** 16,
    executor,
  } = options;
  const { checks = !isProduction() } = options;
  if (!(Number.isFinite(tickRate) && tickRate > 0))
    throw expected("tickRate must be a number above 0", tickRate);
  if (typeof checks !== "boolean") throw expected("checks must be a boolean", checks);
  const maxEntities = limit(options.maxEntities, "maxEntities", layout.maxSlots);
  return {
    tickRate,
    maxCatchUp: limit(maxCatchUp, "maxCatchUp", Number.MAX_SAFE_INTEGER, 1),
    seed: checkInteger(seed, "seed", Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
    executor,
    checks,
    maxEntities,
    maxBytes: limit(options.maxBytes, "maxBytes", Number.MAX_SAFE_INTEGER),
    retention: checkInteger(retention, "retention", 1, 2 * layout.maxSlots),
    maxCommands: checkInteger(maxCommands, "maxCommands", 1, layout.maxSlots),
    capacity: checkInteger(capacity, "capacity", 0, maxEntities),
  };
}
