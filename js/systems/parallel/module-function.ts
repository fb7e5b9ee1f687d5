import { isFile, loadModule } from "../../host/platform.js";
import type { Chunk } from "../../schema/api/backend.js";
import { EcsError, failure, refuseAsync, show } from "../../schema/errors/index.js";
import type { Recipe, RowFunction } from "./recipe.js";

type Columns = Chunk["columns"][number];

/** The one that a module which did not load is likeliest to have broken. */
function ruleFor(url: string): string {
  if (!isFile(url)) return "must be a file that exists, beside the built program too";
  if (/\.[cm]?tsx?$/.test(url))
    return "must be TypeScript that this runtime loads as it is, or the JavaScript built from it";
  return "must be a file of its own, without top-level await";
}

function load(url: string, name: string, owner: string): (...parameters: unknown[]) => void {
  let exported: Record<string, unknown> | undefined;
  try {
    exported = loadModule(url);
  } catch (thrown) {
    const who = `the module of ${owner} ${ruleFor(url)}. Loading ${url}`;
    throw failure("INVALID_DEFINITION", who, thrown);
  }
  const found = exported?.[name];
  if (typeof found !== "function") {
    const message = `${owner} names the function ${show(name)}, which ${url} does not export`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  refuseAsync(found, owner);
  return found as () => void;
}

/** Text and lists are decoded with their world's help. Every thread does without, so that all agree. */
function refusingValues({ name, fields }: Recipe["parameters"][number]): (it: Columns) => Columns {
  const refused = fields.filter(({ cells }) => cells === 0);
  if (refused.length === 0) return (columns) => columns;
  const refusal = (field: string) => () => {
    const message = `${name}.${field} is no typed array, so a parallel body cannot reach it: use chunks`;
    throw new EcsError("INVALID_ARGUMENT", message);
  };
  const getters = refused.map(({ name }) => [name, { get: refusal(name), enumerable: false }]);
  const descriptors = Object.fromEntries(getters);
  return (columns) => columns && Object.defineProperties({ ...columns }, descriptors);
}

export function moduleFunction(recipe: Recipe, url: string, owner: string): RowFunction {
  const body = load(url, recipe.export, owner);
  const filters = recipe.parameters.map(refusingValues);
  const context = { dt: Number.NaN, tick: 0, entities: undefined as unknown, ...recipe.uses };
  // What was frozen is not so after its way to a worker. A typed array cannot be.
  for (const value of Object.values(recipe.uses)) if (Array.isArray(value)) Object.freeze(value);
  return ({ entities, columns }, start, end, runValues) => {
    for (const key in runValues) Object.freeze(runValues[key]);
    Object.assign(context, runValues).entities = entities;
    body(...columns.map((it, at) => filters[at](it)), start, end, context);
  };
}
