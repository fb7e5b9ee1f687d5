import { define, newInfo, traitsOf } from "./define.js";
import type { VersionOptions } from "./definitions.js";
import { expected, show } from "./errors/index.js";
import type { NumberArray } from "./fields/codec.js";
import { GridCodec } from "./fields/grid.js";
import { type FieldType, FieldTypeInfo, typeInfoOf } from "./fields/types.js";
import type { ComponentInfo } from "./info.js";
import type { Tilemap } from "./types.js";

export interface TilemapOptions
  extends VersionOptions<{ data: ArrayLike<number> }, { data: NumberArray }> {
  width: number;
  height: number;
  /** What `get` gives beyond the edge. The default is 0. */
  outside?: number;
}

/**
 * Defines a 2D array of numbers for each world. It is simulation state.
 *
 * `get` floors its coordinates and gives `outside` beyond the edge, where `set` throws. A snapshot
 * restores into a map of another size or type: cells keep their places, and it is refused if a
 * value would be lost. A history and a replicator compare every cell in each tick.
 */
export function tilemap<Data extends NumberArray>(
  name: string,
  type: FieldType<number, Data>,
  options: TilemapOptions,
): Tilemap<Data> {
  const owner = `tilemap ${show(name)}`;
  const traits = traitsOf(owner, options, ["width", "height", "outside"]);
  const { codec, initial } = typeInfoOf(type, `the cells of ${owner}`);
  const grid = new GridCodec(codec, options.width, options.height);
  const { outside: given = 0 } = options;
  if (!codec.accepts(given)) throw codec.wrongValue(`outside of ${owner}`, given);
  const [outside] = new codec.Column([given]);
  const fields = { data: new FieldTypeInfo(grid, initial) };
  return define(newInfo("tilemap", name, fields, { ...traits, outside }), {});
}

export const gridOf = ({ fields }: ComponentInfo) => fields[0].codec as GridCodec;

/** A cell's place by rows, and -1 beyond the edge. `src/kernel/lower/tilemap.rs` must match it. */
export function placeFinder(info: ComponentInfo): (x: unknown, y: unknown) => number {
  const { columns, rows } = gridOf(info);
  return (x, y) => {
    if (typeof x !== "number" || typeof y !== "number")
      throw expected(`a cell of ${info.name} is two numbers`, typeof x === "number" ? y : x);
    return x >= 0 && x < columns && y >= 0 && y < rows ? (y | 0) * columns + (x | 0) : -1;
  };
}

export function cellReader(info: ComponentInfo, cells: NumberArray) {
  const placeOf = placeFinder(info);
  const { outside = 0 } = info.traits;
  return (x: number, y: number): number => {
    const place = placeOf(x, y);
    return place < 0 ? outside : cells[place];
  };
}

/** Each is a cell's place and its value. */
export type Strokes = readonly (readonly [number, number])[];
