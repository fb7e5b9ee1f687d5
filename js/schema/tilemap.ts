import { define, newInfo, traitsOf } from "./define.js";
import type { VersionOptions } from "./definitions.js";
import { show } from "./errors/index.js";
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

/** Defines a 2D array of numbers for each world. It is simulation state. */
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
