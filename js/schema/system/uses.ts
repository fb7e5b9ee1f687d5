// What each entry of a system's `uses` is.

import type { UsedQuery, UsedReader } from "../api/context.js";
import { Access } from "../conditions.js";
import { EcsError, expected, LABEL, printByLabel } from "../errors/index.js";
import { isNumberArray } from "../fields/codec.js";
import { type ComponentInfo, findInfo, infoOfKind, Packed } from "../info.js";
import { Shape } from "../shape.js";
import { SpatialInfo } from "../spatial.js";
import type { NoChange, Term } from "../terms.js";
import type { EventChannel, Schema } from "../types.js";

const RESERVED = new Set(
  "dt tick entity entities random isAlive despawn enable disable world query".split(" "),
);

export type Used =
  | { kind: "number" | "boolean"; value: number | boolean }
  | { kind: "function"; value: (...parameters: never[]) => unknown }
  | { kind: "list"; value: ArrayLike<number> }
  | { kind: "singleton" | "component"; info: ComponentInfo; writable: boolean }
  | { kind: "relation" | "event" | "reader" | "resource"; info: ComponentInfo }
  | { kind: "spatial"; index: SpatialInfo }
  | { kind: "template"; parts: Packed }
  | { kind: "query"; terms: readonly Term[] };

/** An entry that means nothing outside `uses`. */
class Declared {
  constructor(readonly used: Used) {}

  get [LABEL](): string {
    return `a ${this.used.kind} for a system's uses`;
  }
}

printByLabel(Declared);

/** In `uses`, gives a JavaScript body the world's query for these terms. */
export function query<const Terms extends readonly NoChange<Term>[]>(
  ...terms: Terms
): UsedQuery<Terms> {
  if (new Shape(terms).hasChanges) {
    const message =
      "a query in uses cannot have added, changed or removed: put them in the system's own query";
    throw new EcsError("INVALID_QUERY", message);
  }
  return new Declared({ kind: "query", terms }) as never;
}

/** In `uses`, gives a JavaScript body its own reader of an event. */
export function reader<S extends Schema>(channel: EventChannel<S>): UsedReader<S> {
  return new Declared({ kind: "reader", info: infoOfKind("event", channel) }) as never;
}

function ofDefinition(info: ComponentInfo, writable: boolean): Used | undefined {
  const { kind } = info;
  if (kind === "component" || kind === "tag") return { kind: "component", info, writable };
  if (kind === "singleton") return { kind, info, writable };
  return kind === "object" || writable ? undefined : { kind, info };
}

function classify(value: unknown): Used | undefined {
  const info = findInfo(value);
  if (info !== undefined) return ofDefinition(info, false);
  if (value instanceof Declared) return value.used;
  if (value instanceof SpatialInfo) return { kind: "spatial", index: value };
  if (value instanceof Packed) return { kind: "template", parts: value };
  if (value instanceof Access)
    return value.writable && !value.optional ? ofDefinition(value.info, true) : undefined;
  if (isNumberArray(value)) return { kind: "list", value: value.slice() };
  if (Array.isArray(value)) {
    const list = Array.from(value);
    return list.every((it) => typeof it === "number")
      ? { kind: "list", value: Object.freeze(list) }
      : undefined;
  }
  if (typeof value === "function") return { kind: "function", value: value as () => unknown };
  if (typeof value === "number") return { kind: "number", value };
  return typeof value === "boolean" ? { kind: "boolean", value } : undefined;
}

/** The checked entries of `uses`, as they are now. */
export function snapshotUses(uses: Record<string, unknown>, owner: string): [string, Used][] {
  return Object.entries(uses).map(([key, value]) => {
    if (RESERVED.has(key) || key === "__proto__") {
      const message = `${owner} cannot have ${key} in uses, as the context has its own: rename it`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    const used = classify(value);
    if (used !== undefined) return [key, used];
    const kinds =
      "a number, a boolean, a list of numbers, a function, a template, a spatial index, a query, a reader, or any definition but an object component";
    throw expected(`uses.${key} of ${owner} must be ${kinds}`, value, "INVALID_DEFINITION");
  });
}

/** The definitions whose fields an entry reads or sets. */
export function definitionsOf(used: Used): readonly ComponentInfo[] {
  if (used.kind === "template")
    return used.parts.components.filter(({ kind }) => kind === "component");
  return "info" in used ? [used.info] : [];
}
