// A tilemap in one world. `src/kernel/lower/tilemap.rs` must match its `get`.
import type { TilemapAccess } from "../schema/api/entities.js";
import { NOBODY } from "../schema/entity.js";
import { EcsError, expected } from "../schema/errors/index.js";
import type { NumberArray } from "../schema/fields/codec.js";
import { gridOf } from "../schema/tilemap.js";
import { readOnlyError } from "./accessors.js";
import type { ComponentState } from "./component-state.js";

const made = [false, true].map(() => new WeakMap<ComponentState, TilemapAccess>());

/** No method needs its `this`. */
export function tilemapOf(state: ComponentState, writable: boolean): TilemapAccess {
  const known = made[Number(writable)];
  if (!known.has(state)) known.set(state, accessTo(state, writable));
  return known.get(state) as TilemapAccess;
}

/** The cells. Their memory stays where it is for as long as the world lives. */
function cellsOf(state: ComponentState): NumberArray {
  state.find(NOBODY);
  return state.columns.data;
}

export function resetTilemap(state: ComponentState): void {
  state.checkWritable(NOBODY);
  cellsOf(state).fill(state.info.fields[0].initial as number);
  state.wrote(NOBODY);
}

function accessTo(state: ComponentState, writable: boolean): TilemapAccess {
  const { info, mirror } = state;
  const { columns, rows, element } = gridOf(info);
  const { outside = 0 } = info.traits;
  const cells = cellsOf(state);
  function placeOf(x: unknown, y: unknown): number {
    if (mirror.disposed) mirror.checkOpen();
    if (typeof x !== "number" || typeof y !== "number")
      throw expected(`a cell of ${info.name} is two numbers`, typeof x === "number" ? y : x);
    return x >= 0 && x < columns && y >= 0 && y < rows ? (y | 0) * columns + (x | 0) : -1;
  }
  return Object.freeze({
    width: columns,
    height: rows,
    get(x: number, y: number) {
      const place = placeOf(x, y);
      return place < 0 ? outside : cells[place];
    },
    set(x: number, y: number, value: number) {
      if (!writable) throw readOnlyError(info, info.name);
      const place = placeOf(x, y);
      if (place < 0) {
        const message = `${info.name} has no cell at (${x}, ${y}): it is ${columns} × ${rows}`;
        throw new EcsError("INVALID_ARGUMENT", message);
      }
      if (!element.accepts(value)) throw element.wrongValue(`a cell of ${info.name}`, value);
      state.checkWritable(NOBODY);
      cells[place] = value;
      state.wrote(NOBODY);
    },
    get data() {
      if (!writable) throw readOnlyError(info, `${info.name}.data`);
      mirror.checkOpen();
      state.tell.writing?.(info, NOBODY);
      state.wrote(NOBODY);
      return cells;
    },
  });
}
