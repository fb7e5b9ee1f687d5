// What becomes of the errors of a step: each names its system, and the other systems still run.
//
// A step keeps its errors for its end. Each stage is caught by itself and its error is given its
// system's name. The first is thrown and the others hang on it, so a step without errors allocates
// nothing.
import { EcsError, failure, isEcsError, LABEL, suppressing } from "../schema/errors/index.js";
import type { SystemInfo } from "../schema/system/system.js";

/** For what a user's function threw on a system's behalf. */
export function systemFailed(system: SystemInfo, who: string, cause: unknown): EcsError {
  return Object.assign(failure("SYSTEM_FAILED", who, cause), { system: system.name });
}

/** Names the system in an error that came out of its turn, or out of the comparison `after` it. */
export function blame(thrown: unknown, system: SystemInfo, when: "" | "after " = ""): EcsError {
  const label = system[LABEL];
  if (!isEcsError(thrown)) return systemFailed(system, label, thrown);
  if (thrown.system !== undefined) return thrown;
  if (thrown.message.startsWith(label)) return Object.assign(thrown, { system: system.name });
  const options = "cause" in thrown ? { cause: thrown.cause } : {};
  const error = new EcsError(thrown.code, `${when}${label}: ${thrown.message}`, options);
  return Object.assign(error, thrown, { system: system.name });
}

/** Joins a world's errors into the one that a call throws, and knows which of them stop it. */
export class Failures {
  /** Set while a log is replayed in whose passes nothing ran after an error. */
  stopsAtFirst = false;
  /** The error with which the world was halted or lost. */
  #fatal: unknown;

  constructor(private readonly isWorldOver: () => boolean) {}

  /** The first error leads, unless the world cannot go on after a later one. */
  join(first: Error | undefined, thrown: unknown): Error {
    const next = thrown as Error;
    if (this.isWorldOver()) this.#fatal ??= next;
    return next === this.#fatal && first ? suppressing(next, first) : suppressing(first, next);
  }

  stops(error: Error | undefined): boolean {
    return error !== undefined && (this.stopsAtFirst || this.isWorldOver());
  }
}
