import type { Chunk } from "../../schema/api/backend.js";
import type { BackendBody } from "../../schema/api/world.js";
import { moduleFunction } from "./module-function.js";
import {
  type ParallelSystem,
  type Recipe,
  type RowFunction,
  type RunValues,
  recipeOf,
  runValuesOf,
} from "./recipe.js";
import { wasmFunction } from "./wasm-function.js";

/** Loads the module, or makes an instance of it, for this thread. */
export function rowFunctionOf(recipe: Recipe): RowFunction {
  const { module, system } = recipe;
  const owner = `system ${JSON.stringify(system)}`;
  return typeof module === "string"
    ? moduleFunction(recipe, module, owner)
    : wasmFunction(recipe, module, owner);
}

export function runWhole(rows: RowFunction, chunks: readonly Chunk[], runValues: RunValues): void {
  for (const chunk of chunks) rows(chunk, 0, chunk.count, runValues);
}

/** How a `parallel` body runs when no backend takes it. */
export function onCallingThread(system: ParallelSystem): BackendBody {
  const rows = rowFunctionOf(recipeOf(system));
  return { run: (run) => run.walk((chunks) => runWhole(rows, chunks, runValuesOf(system, run))) };
}
