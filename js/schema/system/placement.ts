// The checked form of the options that say when a system or a set runs.

import type { RunCondition, World } from "../api/world.js";
import { expected, refuseAsync } from "../errors/index.js";
import { SetInfo } from "./sets.js";

/** A system, as far as order is concerned. */
type Placed = { readonly name: string; readonly placement: Placement };
export type Reference = Placed | SetInfo | string;
type Hook = (world: World) => void;
type Options = Record<string, unknown>;
type IsSystem = (value: unknown) => value is Placed;

/** What systems and sets both have. */
export interface Rules {
  readonly before: readonly Reference[];
  readonly after: readonly Reference[];
  readonly runIf: readonly RunCondition[];
}

export interface Placement extends Rules {
  readonly phase: string;
  readonly sets: readonly string[];
  readonly priority: number;
  readonly every: number;
  readonly strict: boolean;
  readonly onAdded: Hook | undefined;
  readonly onRemoved: Hook | undefined;
}

export const RULES = ["before", "after", "runIf"];
export const PLACEMENT = [
  ...RULES,
  "phase",
  "sets",
  "priority",
  "every",
  "strict",
  "onAdded",
  "onRemoved",
];

export const listed = (oneOrMany: unknown): unknown[] => [oneOrMany ?? []].flat();

const invalid = (rule: string, owner: string, value: unknown) =>
  expected(`${rule} in ${owner}`, value, "INVALID_DEFINITION");

function callbackOf<F>(value: unknown, key: string, owner: string): F {
  if (typeof value !== "function") throw invalid(`${key} must be a function`, owner, value);
  refuseAsync(value, `${key} of ${owner}`);
  return value as F;
}

export function rulesOf(options: Options, owner: string, isSystem: IsSystem): Rules {
  const references = (key: string) =>
    listed(options[key]).map((other) => {
      if (isSystem(other) || other instanceof SetInfo || typeof other === "string") return other;
      throw invalid(`${key} must list systems, sets or their names`, owner, other);
    });
  return {
    before: references("before"),
    after: references("after"),
    runIf: listed(options.runIf).map((it) => callbackOf<RunCondition>(it, "runIf", owner)),
  };
}

export function placementOf(options: Options, owner: string, isSystem: IsSystem): Placement {
  const { phase = "fixed", priority = 0, every = 1, strict = false } = options;
  if (typeof phase !== "string") throw invalid("phase must be a phase's name", owner, phase);
  if (typeof priority !== "number" || !Number.isFinite(priority))
    throw invalid("priority must be a finite number", owner, priority);
  if (typeof every !== "number" || !Number.isSafeInteger(every) || every < 1)
    throw invalid("every must be a whole number of ticks, from 1 on,", owner, every);
  if (typeof strict !== "boolean") throw invalid("strict must be a boolean", owner, strict);
  const sets = listed(options.sets).map((set) => {
    if (set instanceof SetInfo) return set.name;
    throw invalid("sets must list what systemSet(name) returns", owner, set);
  });
  const hook = (key: string) =>
    options[key] === undefined ? undefined : callbackOf<Hook>(options[key], key, owner);
  return {
    ...rulesOf(options, owner, isSystem),
    phase,
    sets,
    priority,
    every,
    strict,
    onAdded: hook("onAdded"),
    onRemoved: hook("onRemoved"),
  };
}
