import { checkInteger, EcsError, expected } from "../errors/index.js";
import { Codec, isNumberArray, type NumberArray } from "./codec.js";
import { NumberCodec } from "./scalars.js";

const MAX_SIDE = 65_536;
const MAX_CELLS = 8192 * 8192;

/** The cells of a tilemap, by rows. A number in the place of a value stands for all of them. */
export class GridCodec extends Codec {
  readonly columns: number;
  readonly rows: number;

  constructor(
    readonly element: Codec,
    width: unknown,
    height: unknown,
  ) {
    if (!(element instanceof NumberCodec))
      throw expected("a tilemap takes a type of numbers", element.kind, "INVALID_DEFINITION");
    const side = (cells: unknown, name: string) =>
      checkInteger(cells, `the ${name} of a tilemap`, 1, MAX_SIDE, "INVALID_DEFINITION");
    const [columns, rows] = [side(width, "width"), side(height, "height")];
    if (columns * rows > MAX_CELLS)
      throw new EcsError("INVALID_DEFINITION", `a tilemap may have at most ${MAX_CELLS} cells`);
    const wants = `a list or a typed array of ${columns} × ${rows} cells, each ${element.wants}`;
    super("tilemap", element.scalar, columns * rows, wants, 0);
    this.columns = columns;
    this.rows = rows;
  }

  accepts(value: unknown): boolean {
    if (!Array.isArray(value) && !isNumberArray(value)) return this.element.accepts(value);
    for (let at = 0; at < value.length; at++) if (!this.element.accepts(value[at])) return false;
    return value.length === this.cells;
  }

  load(column: NumberArray, at: number): NumberArray {
    return column.slice(at, at + this.cells);
  }

  store(column: NumberArray, at: number, value: ArrayLike<number> | number): void {
    if (typeof value === "number") column.fill(value, at, at + this.cells);
    else column.set(value, at);
  }
}
