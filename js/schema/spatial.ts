import { conditionOf, Modifier } from "./conditions.js";
import {
  checkName,
  checkOptions,
  EcsError,
  expected,
  LABEL,
  printByLabel,
} from "./errors/index.js";
import type { NumberArray } from "./fields/codec.js";
import { NumberCodec } from "./fields/scalars.js";
import type { FieldType } from "./fields/types.js";
import { FieldInfo, findInfo } from "./info.js";
import type { Phantom } from "./phantom.js";
import { Shape } from "./shape.js";
import type { FilterLike, NoChange } from "./terms.js";
import type { AnyComponent, Field } from "./types.js";

type NumberType = FieldType<number, NumberArray>;
type Flat = { readonly x: NumberType; readonly y: NumberType };

/** A grid over the entities that have a position. */
export interface SpatialIndex<Dimensions extends 2 | 3 = 2 | 3>
  extends Phantom<{ kind: "spatial index"; dimensions: Dimensions }> {}

export interface SpatialIndexOptions<S extends Flat> {
  /** A component with the number fields `x`, `y` and perhaps `z`. */
  readonly position: AnyComponent<string, S>;
  /** Best near the usual distance of a search. Which entities are found does not depend on it. */
  readonly cellSize: number;
  /** Each entity's own radius. An entity without this field's component is left out. */
  readonly radius?: Field<NumberType>;
  /** Terms that an entity must also match. */
  readonly filter?: readonly NoChange<FilterLike>[];
}

/** What a spatial index is at run time. */
export class SpatialInfo {
  /** Equal for one that has been made again, as by a hot reload. */
  readonly key: string;

  constructor(
    readonly name: string,
    readonly axes: readonly FieldInfo[],
    readonly radius: FieldInfo | undefined,
    readonly cellSize: number,
    readonly filter: readonly unknown[],
  ) {
    const fields = [...axes, radius].map((field) => field?.id);
    this.key = JSON.stringify([
      name,
      fields,
      cellSize,
      new Shape(filter.map((it) => conditionOf(it) ?? it)).key,
    ]);
  }

  get dimensions(): number {
    return this.axes.length;
  }

  get [LABEL](): string {
    return `the spatial index ${this.name}`;
  }
}

printByLabel(SpatialInfo);

/**
 * Defines a grid over the entities that have a position, for any number of worlds.
 *
 * It leaves out positions that are not finite, entities without its `radius` component, and
 * disabled ones unless its `filter` has `includeDisabled()`. A radius that is negative or NaN
 * counts as 0. Its memory is linear in the number of entities, however far apart they lie.
 */
export function spatialIndex<S extends Flat>(
  name: string,
  options: SpatialIndexOptions<S>,
): SpatialIndex<"z" extends keyof S ? 3 : 2>;
export function spatialIndex(name: string, options: unknown): unknown {
  checkName(name, "a spatial index");
  const owner = `the spatial index ${name}`;
  checkOptions(options, owner, ["position", "cellSize", "radius", "filter"]);
  const { position, cellSize, radius, filter = [] } = options;
  const wrong = (key: string, wants: string, value: unknown) =>
    expected(`${key} of ${owner} must be ${wants}`, value, "INVALID_DEFINITION");

  const fields = findInfo(position)?.fields ?? [];
  const [x, y, z] = ["x", "y", "z"].map((axis) => fields.find((field) => field.name === axis));
  const axes = z === undefined ? [x, y] : [x, y, z];
  if (!axes.every(isNumberField))
    throw wrong("position", "a component with the number fields x, y and perhaps z", position);
  if (typeof cellSize !== "number" || !(cellSize > 0 && cellSize < Infinity))
    throw wrong("cellSize", "a finite number above 0", cellSize);
  if (radius !== undefined && !isNumberField(radius))
    throw wrong("radius", "a component's number field, such as Body.radius", radius);
  if (!Array.isArray(filter)) throw wrong("filter", "a list of terms", filter);
  for (const term of filter) {
    if (term instanceof Modifier && term.sets.includeDisabled) continue;
    const leaves = conditionOf(term)?.leaves();
    if (leaves === undefined) throw wrong("each filter", "a term that selects entities", term);
    if (leaves.some(({ test }) => test === "added" || test === "changed"))
      throw new EcsError("INVALID_DEFINITION", `${owner} cannot filter by added or changed`);
    if (leaves.some(({ test }) => test === "withTarget"))
      throw new EcsError(
        "INVALID_DEFINITION",
        `${owner} cannot filter by withTarget: use a tag, or a search's where`,
      );
  }
  return Object.freeze(new SpatialInfo(name, axes, radius, cellSize, [...filter]));
}

function isNumberField(field: unknown): field is FieldInfo {
  if (!(field instanceof FieldInfo) || field.component.kind !== "component") return false;
  return field.codec instanceof NumberCodec;
}

export function spatialInfoOf(index: unknown): SpatialInfo {
  if (index instanceof SpatialInfo) return index;
  throw expected("expected a spatial index", index);
}
