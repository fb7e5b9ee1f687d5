// What each entry of a system's `uses` is.

import type { Accumulator, UsedQuery, UsedReader } from "../api/context.js";
import { Access } from "../conditions.js";
import { EcsError, expected, LABEL, printByLabel } from "../errors/index.js";
import { NumberCodec } from "../fields/scalars.js";
import type { FieldType } from "../fields/types.js";
import {
  type ComponentInfo,
  type FieldInfo,
  fieldOf,
  findInfo,
  infoOfKind,
  Packed,
} from "../info.js";
import { Shape } from "../shape.js";
import { SpatialInfo } from "../spatial.js";
import type { NoChange, Term } from "../terms.js";
import type { EventChannel, Field, Schema } from "../types.js";
import { copyData, isData, templatesIn } from "./data.js";

const RESERVED = new Set(
  "dt tick entity entities random isAlive despawn enable disable world query".split(" "),
);

export const FOLDS = ["sum", "min", "max"] as const;
type Fold = (typeof FOLDS)[number];

/** `math` itself, which has no name, and each of its functions. */
export const mathNames = new WeakMap<object, string | undefined>();

export type Used =
  | { kind: "number" | "boolean"; value: number | boolean }
  | { kind: "function"; value: (...parameters: never[]) => unknown }
  | { kind: "math"; value: object }
  | { kind: "data"; value: unknown; templates: readonly Packed[] }
  | { kind: "accumulator"; field: FieldInfo; fold: Fold }
  | { kind: "singleton" | "tilemap" | "component"; info: ComponentInfo; writable: boolean }
  | { kind: "relation" | "event" | "reader" | "resource"; info: ComponentInfo }
  | { kind: "spatial"; index: SpatialInfo }
  | { kind: "template"; parts: Packed }
  | { kind: "query"; terms: readonly Term[] };

/** An entry that means nothing outside `uses`. */
class Declared {
  constructor(readonly used: Used) {}

  get [LABEL](): string {
    return `${this.used.kind === "accumulator" ? "an" : "a"} ${this.used.kind} for a system's uses`;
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

/**
 * In `uses`, gives any body a function that adds a value to this field of any entity, or keeps the
 * least or the greatest. The values are folded in when the system ends.
 *
 * Values are folded in when the system ends, by row and then by call, so it reads the old ones
 * throughout. An integer field loses the fraction at each step, stops at the ends of its range, and
 * passes over NaN. A `null` or dead entity, or one without the component, is passed over.
 */
export function accumulate<Owner extends "component" | "singleton">(
  field: Field<FieldType<number>, Owner>,
  fold: Fold = "sum",
): Accumulator<Owner> {
  const info = fieldOf(field);
  if (!(info.codec instanceof NumberCodec))
    throw expected("accumulate takes a field that is one number", field);
  if (!FOLDS.includes(fold)) throw expected('the fold must be "sum", "min" or "max"', fold);
  return new Declared({ kind: "accumulator", field: info, fold }) as never;
}

function ofDefinition(info: ComponentInfo, writable: boolean): Used | undefined {
  const { kind } = info;
  if (kind === "component" || kind === "tag") return { kind: "component", info, writable };
  if (kind === "singleton" || kind === "tilemap") return { kind, info, writable };
  return kind === "object" || writable ? undefined : { kind, info };
}

function classify(value: unknown, key: string, owner: string): Used | undefined {
  const info = findInfo(value);
  if (info !== undefined) return ofDefinition(info, false);
  if (value instanceof Declared) return value.used;
  if (value instanceof SpatialInfo) return { kind: "spatial", index: value };
  if (value instanceof Packed) return { kind: "template", parts: value };
  if (value instanceof Access)
    return value.writable && !value.optional ? ofDefinition(value.info, true) : undefined;
  if (mathNames.has(value as object)) return { kind: "math", value: value as object };
  if (isData(value)) {
    const copy = copyData(value, `uses.${key}`, owner);
    return { kind: "data", value: copy, templates: [...templatesIn(copy)] };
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
    const used = classify(value, key, owner);
    if (used !== undefined) return [key, used];
    const kinds =
      "a number, a boolean, plain data, a function, math, a template, a spatial index, a query, a reader, an accumulator, or any definition but an object component";
    throw expected(`uses.${key} of ${owner} must be ${kinds}`, value, "INVALID_DEFINITION");
  });
}

/** The definitions whose fields an entry reads or sets. */
export function definitionsOf(used: Used): readonly ComponentInfo[] {
  if (used.kind === "template")
    return used.parts.components.filter(({ kind }) => kind === "component");
  return "info" in used ? [used.info] : [];
}
