import type { Bytes } from "../bytes.js";
import type { EcsError } from "../errors.js";
import type { RestoreOptions } from "./snapshot.js";

export interface RecordOptions {
  /** The ticks between two hashes. With the default, 1, a replay names the very tick that differs. */
  hashEvery?: number;
  /** The log ends with the tick that takes it past this size. The default is 1 GiB. */
  maxBytes?: number;
}

export interface Recording {
  /** Whether the log has reached `maxBytes`, and so has ended by itself. */
  readonly isFull: boolean;
  /** Ends it, and gives the log. */
  stop(): Bytes;
}

export interface ReplayOptions extends RestoreOptions {
  /** With `false`, hashes are not compared: for trying a log on code that has changed on purpose. */
  verify?: boolean;
  /** Stops once the world has reached this tick. */
  until?: number;
  /** Called after each tick. It must leave the world as it is. */
  onTick?: (tick: number) => void;
}

export interface ReplayResult {
  /** How many ticks ran. */
  readonly ticks: number;
  /** What was thrown where the recorded run threw too, and went on. The first 100 are kept. */
  readonly errors: readonly { readonly tick: number; readonly error: EcsError }[];
}
