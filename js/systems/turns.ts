import type { Comparison } from "../changes/comparison.js";
import type { SystemInfo } from "../schema/system/system.js";
import { blame, type Failures } from "./failures.js";

export type Stage = (dt: number, tick: number) => void;

/** A stage in its place in a pass. */
export interface Turn {
  readonly stage: Stage;
  /** Of a batch, the last: only that one can have written what is watched. */
  readonly system: SystemInfo;
}

/** Runs turns in order and compares values after each, whatever it throws. Returns the errors, joined. */
export function runTurns(
  turns: readonly Turn[],
  dt: number,
  tick: number,
  comparison: Comparison | undefined,
  failures: Failures,
  earlier?: Error,
): Error | undefined {
  let error = earlier;
  for (let at = 0; at < turns.length && !failures.stops(error); at++) {
    const { stage, system } = turns[at];
    try {
      stage(dt, tick);
    } catch (thrown) {
      error = failures.join(error, blame(thrown, system));
    }
    try {
      comparison?.flush();
    } catch (thrown) {
      error = failures.join(error, blame(thrown, system, "after "));
    }
  }
  return error;
}
