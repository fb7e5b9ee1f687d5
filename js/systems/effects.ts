// Makes the calls that a kernel has recorded, on the context that `each` would have had.
import type { NativeKernel } from "../host/addon.js";
import type { Codec } from "../schema/fields/codec.js";
import { EVERYTHING_LIVES } from "../schema/fields/types.js";
import { generate, quote } from "../schema/generate.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf } from "../schema/system/uses.js";
import type { SystemScope } from "./context.js";

type Effect = ReturnType<NativeKernel["effects"]>[number];
/** Makes the call whose arguments start at `at`. */
type Call = (words: Float64Array, at: number) => void;

interface Site {
  readonly call: Call;
  /** The words of its arguments. */
  readonly length: number;
}

type SiteFactory = (method: unknown, codecs: readonly Codec[]) => Call;

/** Kept for the process, so that a new world starts warm. */
const factories = new WeakMap<SystemInfo, Map<string, SiteFactory>>();

function factoryFor(system: SystemInfo, source: string): SiteFactory {
  const made = factories.get(system) ?? new Map<string, SiteFactory>();
  const factory =
    made.get(source) ??
    generate<SiteFactory>({ EVERYTHING_LIVES }, `return (method, codecs) => ${source};`);
  factories.set(system, made.set(source, factory));
  return factory;
}

const literal = (properties: [key: string, source: string][]) =>
  `{ ${properties.map(([key, source]) => `[${quote(key)}]: ${source}`)} }`;

/** Each site is code of its own, so that its values have one shape. */
function siteFor(effect: Effect, { system, context, uses }: SystemScope): Site {
  const [key, used] = effect.used === undefined ? [] : uses[effect.used];
  const owner = key === undefined ? context : (context[key] as Record<string, unknown>);
  const records = used === undefined ? [] : definitionsOf(used);
  const parameters = Array.from({ length: effect.entities }, (_, at) => `words[at + ${at}]`);
  const given = records.map((): [string, string][] => []);
  const codecs: Codec[] = [];
  let length = effect.entities;
  for (const { record, field, optional } of effect.fields) {
    const { name, codec } = records[record].fields[field];
    const guard = optional ? `words[at + ${length++}] !== 0 ? undefined : ` : "";
    const load = `codecs[${codecs.push(codec) - 1}].load(words, at + ${length}, EVERYTHING_LIVES)`;
    given[record].push([name, guard + load]);
    length += codec.cells;
  }
  const values = given.flatMap((fields, at): [string, string][] =>
    fields.length > 0 ? [[records[at].name, literal(fields)]] : [],
  );
  if (values.length > 0)
    parameters.push(used?.kind === "template" ? literal(values) : values[0][1]);
  const source = `(words, at) => { method(${parameters}); }`;
  return { call: factoryFor(system, source)(owner[effect.method], codecs), length };
}

export interface Callers {
  /** The entity whose row recorded this one of the calls. */
  callerOf(effect: number): number | null;
  /** Told of each refused call. It answers whether the other rows' calls are still made. */
  noteFailed(entity: number | null): boolean;
}

/** Makes the calls. A refusal stops its row, as a fault does, and the first is thrown at the end. */
export type Replayer = (words: Float64Array, callers: Callers) => void;

/** Undefined for a kernel that has no effects. */
export function replayerFor(kernel: NativeKernel, scope: SystemScope): Replayer | undefined {
  const sites: Site[] = [];
  for (const effect of kernel.effects()) sites[effect.site] = siteFor(effect, scope);
  if (sites.length === 0) return undefined;
  return (words, callers) => {
    let refusal: unknown;
    let stopped: number | null = null;
    for (let at = 0, made = 0; at < words.length; made++) {
      const { call, length } = sites[words[at++]];
      try {
        if (stopped === null || callers.callerOf(made) !== stopped) call(words, at);
      } catch (thrown) {
        stopped = callers.callerOf(made);
        refusal ??= thrown;
        if (!callers.noteFailed(stopped)) break;
      }
      at += length;
    }
    if (refusal !== undefined) throw refusal;
  };
}
