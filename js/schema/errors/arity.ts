import { INDEXES } from "../entity.js";
import { isIterable, show } from "./check.js";
import { EcsError } from "./error.js";

/**
 * For a call that would ignore its argument `extra`. A collection as the `next` one shows that
 * `forEach` or `map` gave both, which is no mistake.
 */
export function refuseExtra(call: string, remedy: string, extra: unknown, next?: unknown): void {
  if (isIterable(next)) return;
  throw new EcsError("INVALID_ARGUMENT", `${call} has no use for ${show(extra)}: ${remedy}`);
}

/** For a call that takes one entity. A number below every handle is an index, as `Array.from` gives. */
export function checkOneEntity(call: string, extra: unknown, next: unknown): void {
  if (typeof extra === "number" && extra >= INDEXES)
    refuseExtra(call, "call it for each entity", extra, next);
  if (Object(extra) === extra) refuseExtra(call, "it concerns the whole entity", extra, next);
}

/** For a call that takes one definition. */
export function checkOneDefinition(call: string, extra: unknown, next: unknown): void {
  if (Object(extra) === extra) refuseExtra(call, "call it for each definition", extra, next);
}

export function checkNoRange(from: unknown, to: unknown): void {
  if (typeof from === "number" && typeof to === "number")
    refuseExtra("random", "scale its result, which is from 0 up to 1", from);
}
