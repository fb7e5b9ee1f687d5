// Makes the calls that a kernel has recorded, on the context that `each` would have had.
import type { NativeKernel } from "../host/addon.js";
import type { Codec } from "../schema/fields/codec.js";
import { EVERYTHING_LIVES } from "../schema/fields/types.js";
import { generate, quote } from "../schema/generate.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf } from "../schema/system/uses.js";
import type { SystemScope } from "./context.js";

export type Effect = ReturnType<NativeKernel["effects"]>[number];
/** Makes the call whose arguments start at `at`. */
type Call = (words: ArrayLike<number>, at: number) => void;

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
function siteFor(effect: Effect, scope: SystemScope): Site {
  const { system, context, entries } = scope;
  const [key, used] = effect.used === undefined ? [] : entries[effect.used];
  let owner = key === undefined ? context : (context[key] as Record<string, unknown>);
  if (used?.kind === "template") owner = scope.spawnerOf(used.parts);
  const records = used === undefined ? [] : definitionsOf(used);
  const parameters = Array.from({ length: effect.entities }, (_, at) => `words[at + ${at}]`);
  const given = records.map((): [string, string][] => []);
  const codecs: Codec[] = [];
  let length = effect.entities;
  const unlessLeftOut = () => `words[at + ${length++}] !== 0 ? undefined : `;
  for (const { record, field, optional } of effect.fields) {
    const { name, codec } = records[record].fields[field];
    const guard = optional ? unlessLeftOut() : "";
    const load = `codecs[${codecs.push(codec) - 1}].load(words, at + ${length}, EVERYTHING_LIVES)`;
    given[record].push([name, guard + load]);
    length += codec.cells;
  }
  const values = given.flatMap((fields, at): [string, string][] =>
    fields.length > 0 ? [[records[at].name, literal(fields)]] : [],
  );
  if (values.length > 0 || effect.hasParent)
    parameters.push(used?.kind === "template" ? literal(values) : values[0][1]);
  if (effect.hasParent) parameters.push(`{ parent: ${unlessLeftOut()}words[at + ${length++}] }`);
  const method = effect.method.replace(/Tree$/, "");
  if (method !== effect.method) parameters.push(`{ descendants: words[at + ${length++}] === 1 }`);
  const source = `(words, at) => { method(${parameters}); }`;
  return { call: factoryFor(system, source)(owner[method], codecs), length };
}

export interface Callers {
  /** The entity, or the event's ordinal, whose row recorded this one of the calls. */
  callerOf(effect: number): number | null;
  /** Told of each refused call. It answers whether the other rows' calls are still made. */
  noteFailed(caller: number | null): boolean;
}

/** Makes the calls that the store has left to JavaScript. */
export class Replayer {
  readonly #sites: Site[] = [];

  constructor(effects: readonly Effect[], scope: SystemScope) {
    for (const effect of effects)
      if (effect.method !== "accumulate") this.#sites[effect.site] = siteFor(effect, scope);
  }

  /** A refusal stops its row, as a fault does, and the first is thrown at the end. */
  replay(words: Float64Array, callers: Callers): void {
    let refusal: unknown;
    let stopped: number | null = null;
    for (let at = 0, made = 0; at < words.length; made++) {
      const { call, length } = this.#sites[words[at++]];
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
  }

  /** The error of a call that the store has refused for a number out of range. */
  errorOf(words: readonly number[]): unknown {
    try {
      return this.#sites[words[0]].call(Float64Array.from(words), 1);
    } catch (thrown) {
      return thrown;
    }
  }
}
