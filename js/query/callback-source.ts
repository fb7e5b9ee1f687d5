import type { Callback } from "../schema/system/system.js";
export const sourceOf = (callback: Callback): string => Function.prototype.toString.call(callback);

/** Plain parameters, and then perhaps a pattern of plain keys. */
const PLAIN_HEAD = /^[\w$\s]*\(([\w$\s,]*)(?:\{([\w$\s,:]*)\}[\s,]*)?\)/;

/**
 * False only if the callback's parameters show that it cannot tell which entity it is called for.
 * Handing that over takes a third of the time of a short callback.
 */
export function mayWantEntity(source: string, accessors: number, withContext: boolean): boolean {
  const [, names = "", keys] = PLAIN_HEAD.exec(source) ?? [];
  const count = names.match(/[\w$]+/g)?.length ?? 0;
  // A bound function shows no parameters at all.
  if (count === 0 || count > accessors || /\b(arguments|eval)\b/.test(source)) return true;
  return keys !== undefined && (!withContext || /entity|random/.test(keys));
}
