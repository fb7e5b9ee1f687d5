import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { ComponentInfo } from "../schema/info.js";

export function checkList(list: unknown, what: string): asserts list is unknown[] {
  if (!Array.isArray(list)) throw expected(`${what} must be a list`, list);
}

export function byName(infos: readonly ComponentInfo[]): Map<string, ComponentInfo> {
  const named = new Map<string, ComponentInfo>();
  for (const info of infos) {
    if (named.has(info.name)) {
      throw new EcsError("DUPLICATE_NAME", `${info.name} is listed twice: keep one of them`);
    }
    named.set(info.name, info);
  }
  return named;
}
