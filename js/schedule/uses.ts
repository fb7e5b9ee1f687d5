import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { findInfo } from "../schema/info.js";

const RESERVED = new Set(
  "dt tick entity entities random isAlive despawn enable disable world query".split(" "),
);

export type UsedValue = number | boolean | ((...parameters: never[]) => unknown);

/** The checked entries of `uses`, as they are now. */
export function snapshotUses(uses: Record<string, unknown>, owner: string): [string, UsedValue][] {
  return Object.entries(uses).map(([key, value]) => {
    if (RESERVED.has(key) || key === "__proto__") {
      const message = `${owner} cannot have ${key} in uses, as the context has its own: rename it`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    const isUsable = ["number", "boolean", "function"].includes(typeof value);
    if (isUsable && findInfo(value) === undefined) return [key, value as UsedValue];
    const rule = `uses.${key} of ${owner} must be a number, a boolean or a function`;
    throw expected(rule, value, "INVALID_DEFINITION");
  });
}
