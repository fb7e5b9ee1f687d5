import type { History, HistoryOptions } from "../history/types.js";
import { expected } from "../schema/check.js";
import { replay as replayOn } from "../timeline/replay.js";
import type { Timeline } from "../timeline/timeline.js";
import type { Recording, RecordOptions, ReplayOptions, ReplayResult } from "../timeline/types.js";
import { partsOf, World } from "./world.js";

function timelineOf(world: World, call: string): Timeline {
  if (!(world instanceof World)) throw expected(`${call} takes a world first`, world);
  return partsOf(world).timeline;
}

/** Keeps a world's recent ticks, from the present one on. */
export function history(world: World, options: HistoryOptions): History {
  return timelineOf(world, "history").history(options);
}

/** Logs a snapshot, every command and hashes. Meanwhile only systems and commands may write. */
export function record(world: World, options: RecordOptions = {}): Recording {
  return timelineOf(world, "record").record(options);
}

/** Restores a log's snapshot and runs the rest. It throws at the first tick that differs. */
export function replay(
  world: World,
  log: Uint8Array | ArrayBuffer,
  options: ReplayOptions = {},
): ReplayResult {
  return replayOn(timelineOf(world, "replay"), log, options);
}
