import type { WorldReader } from "../../schema/api/reader.js";
import { EcsError, type EcsErrorCode, expected, isEcsError } from "../../schema/errors/index.js";
import { Poller } from "./poller.js";

/** What a `WorldProvider` hands down. */
export interface Source {
  readonly world: WorldReader;
  readonly poller: Poller;
}

export function sourceOf(world: WorldReader, batch?: (run: () => void) => void): Source {
  if (typeof world?.tryGet !== "function" || typeof world.on !== "function")
    throw expected("the world of a WorldProvider must be a World or a Replica", world);
  return { world, poller: new Poller(batch) };
}

/** The value of a context, which `provider` must have given. */
export function provided<T>(value: T | undefined, provider: string): T {
  if (value !== undefined) return value;
  throw new EcsError("INVALID_ARGUMENT", `no <${provider}> is above this component: add one`);
}

export function unless<T>(code: EcsErrorCode, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (isEcsError(error, code)) return undefined;
    throw error;
  }
}

/** A world may well be disposed before what shows it is unmounted. */
export const unlessDisposed = <T>(action: () => T) => unless("WORLD_DISPOSED", action);
