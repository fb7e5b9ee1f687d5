import { INDEXES } from "../entity.js";
import { checkOptions, expected, isDictionary, isIterable, show } from "./check.js";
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

/** For the arguments that `enable` and `disable` get after the entity. */
export function wantsDescendants(call: string, options: unknown, next: unknown): boolean {
  if (!isDictionary(options)) {
    if (typeof options === "boolean")
      refuseExtra(call, "give { descendants: true }", options, next);
    checkOneEntity(call, options, next);
    return false;
  }
  checkOptions(options, call, ["descendants"]);
  const { descendants = false } = options;
  if (typeof descendants === "boolean") return descendants;
  throw expected("descendants must be true or false", descendants);
}
