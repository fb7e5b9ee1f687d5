// What any thread needs to run a `parallel` body. All of it can be posted to a worker.

import type { BackendParameter, BackendSystem, Chunk } from "../../schema/api/backend.js";
import type { BackendRun } from "../../schema/api/world.js";
import { describe } from "../../schema/definitions.js";
import { findInfo } from "../../schema/info.js";
import type { AnySingleton } from "../../schema/types.js";

export type ParallelSystem = Extract<BackendSystem, { kind: "parallel" }>;

export interface Recipe {
  readonly system: string;
  /** A `file:` URL, or a `WebAssembly.Module`. */
  readonly module: string | object;
  readonly export: string;
  readonly parameters: readonly (Omit<BackendParameter, "definition"> & { name: string })[];
  /** Every key of `uses`, in order. A singleton has its default values here. */
  readonly uses: Readonly<Record<string, unknown>>;
}

/** What differs from run to run: `dt`, `tick`, and a copy of each singleton in `uses`. */
export interface RunValues extends Record<string, unknown> {
  dt: number;
  tick: number;
}

/** Runs the body on the rows from `start` up to `end`. */
export type RowFunction = (
  chunk: Pick<Chunk, "entities" | "columns">,
  start: number,
  end: number,
  runValues: RunValues,
) => void;

const isConstant = (value: unknown) => findInfo(value) === undefined;

function defaultsOf(singleton: unknown): Record<string, unknown> {
  const { fields } = describe(singleton as AnySingleton);
  return Object.fromEntries(fields.map((field) => [field.name, field.default]));
}

export function recipeOf({ name, body, parameters, uses }: ParallelSystem): Recipe {
  const values = Object.entries(uses).map(([key, it]) => [
    key,
    isConstant(it) ? it : defaultsOf(it),
  ]);
  return {
    system: name,
    module: body.module,
    export: body.export,
    parameters: parameters.map(({ definition, writable, fields }) => {
      return { name: describe(definition).name, writable, fields };
    }),
    uses: Object.fromEntries(values),
  };
}

export function runValuesOf({ uses }: ParallelSystem, { context }: BackendRun): RunValues {
  const runValues: RunValues = { dt: context.dt, tick: context.tick };
  for (const key in uses)
    if (!isConstant(uses[key])) runValues[key] = context.world.get(uses[key] as AnySingleton);
  return runValues;
}
