import type {
  History,
  HistoryOptions,
  Recording,
  RecordOptions,
  ReplayOptions,
  ReplayResult,
} from "../schema/api/timeline.js";
import { replay as replayOn } from "../timeline/replay.js";
import { partsFor, type World } from "./world.js";

/** Keeps a world's recent ticks, from the present one on. */
export function history(world: World, options: HistoryOptions): History {
  return partsFor("history", world).timeline.travel.history(options);
}

/**
 * Logs a snapshot, every command and hashes. Meanwhile only systems and commands may write.
 *
 * Transient components may be written too, and `world.random()` is logged. A command's objects must
 * be savable. Writes into an object or to raw memory cannot be caught: the replay names their tick.
 */
export function record(world: World, options: RecordOptions = {}): Recording {
  return partsFor("record", world).timeline.record(options);
}

/**
 * Restores a log's snapshot and runs the rest. It throws at the first tick that differs.
 *
 * The world needs the same definitions, systems, observers and `tickRate`; `register` what no
 * system declares. It is left at the tick that differs, for `diff`.
 */
export function replay(
  world: World,
  log: Uint8Array | ArrayBuffer,
  options: ReplayOptions = {},
): ReplayResult {
  return replayOn(partsFor("replay", world).timeline, log, options);
}
