// Makes the calls that a kernel has recorded, on the context that `each` would have had.
import type { NativeKernel } from "../native/addon.js";
import { EVERYTHING_LIVES } from "../schema/fields/types.js";
import type { Context } from "./context.js";
import { definitionsOf, type Used } from "./uses.js";

type Effect = ReturnType<NativeKernel["effects"]>[number];
type Values = Record<string, unknown>;
type Method = (...parameters: unknown[]) => void;
/** Makes the call whose arguments start at `at`, and gives where they end. */
type Site = (words: Float64Array, at: number) => number;

function siteFor(effect: Effect, context: Context, entries: readonly [string, Used][]): Site {
  const [key, used] = effect.used === undefined ? [] : entries[effect.used];
  const method = ((key === undefined ? context : context[key]) as Values)[effect.method] as Method;
  const { entities } = effect;
  const call = (words: Float64Array, at: number, values?: Values) => {
    if (entities === 0) method(values);
    else if (entities === 2) method(words[at], words[at + 1], values);
    else if (values === undefined) method(words[at]);
    else method(words[at], values);
  };
  if (used === undefined || effect.fields.length === 0) {
    return (words, at) => {
      call(words, at);
      return at + entities;
    };
  }
  const given = effect.fields.map(({ record, field, optional }) => {
    const { component, name, codec } = definitionsOf(used)[record].fields[field];
    return { owner: used.kind === "template" ? component.name : undefined, name, codec, optional };
  });
  return (words, start) => {
    // A component may have any name, such as `constructor`.
    const values: Values = used.kind === "template" ? Object.create(null) : {};
    let at = start + entities;
    for (const { owner, name, codec, optional } of given) {
      if (!optional || words[at++] === 0) {
        if (owner !== undefined) values[owner] ??= {};
        const holder = owner === undefined ? values : (values[owner] as Values);
        holder[name] = codec.load(words, at, EVERYTHING_LIVES);
      }
      at += codec.cells;
    }
    call(words, start, values);
    return at;
  };
}

/** Undefined for a kernel that has no effects. */
export function replayerFor(
  kernel: NativeKernel,
  context: Context,
  entries: readonly [string, Used][],
): ((words: Float64Array) => void) | undefined {
  const sites: Site[] = [];
  for (const effect of kernel.effects()) sites[effect.site] = siteFor(effect, context, entries);
  if (sites.length === 0) return undefined;
  return (words) => {
    for (let at = 0; at < words.length; ) at = sites[words[at]](words, at + 1);
  };
}
