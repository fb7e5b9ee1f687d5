// A tilemap in one world.
import { engine } from "../host/addon.js";
import type { TilemapAccess } from "../schema/api/entities.js";
import { NOBODY } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import type { NumberArray } from "../schema/fields/codec.js";
import { cellReader, gridOf, placeFinder, type Strokes } from "../schema/tilemap.js";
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
export function cellsOf(state: ComponentState): NumberArray {
  state.find(NOBODY);
  return state.columns.data;
}

export function resetTilemap(state: ComponentState): void {
  state.checkWritable(NOBODY);
  cellsOf(state).fill(state.info.fields[0].initial as number);
  state.wrote(NOBODY);
}

export function paint(state: ComponentState, strokes: Strokes): void {
  const { set, width } = tilemapOf(state, true);
  for (const [place, value] of strokes) set(place % width, place / width, value);
}

function accessTo(state: ComponentState, writable: boolean): TilemapAccess {
  const { info, mirror } = state;
  const { columns, rows, element } = gridOf(info);
  const cells = cellsOf(state);
  engine.lend(cells);
  const [placeOf, read] = [placeFinder(info), cellReader(info, cells)];
  return Object.freeze({
    width: columns,
    height: rows,
    get(x: number, y: number) {
      if (mirror.disposed) mirror.checkOpen();
      return read(x, y);
    },
    set(x: number, y: number, value: number) {
      if (!writable) throw readOnlyError(info, info.name);
      if (mirror.disposed) mirror.checkOpen();
      const place = placeOf(x, y);
      if (place < 0) {
        const message = `${info.name} has no cell at (${x}, ${y}): it is ${columns} × ${rows}`;
        throw new EcsError("INVALID_ARGUMENT", message);
      }
      if (!element.accepts(value)) throw element.wrongValue(`a cell of ${info.name}`, value);
      state.checkWritable(NOBODY, place);
      cells[place] = value;
      state.wrote(NOBODY);
    },
    get data() {
      if (!writable) throw readOnlyError(info, `${info.name}.data`);
      mirror.checkOpen();
      state.checkWritable(NOBODY);
      state.wrote(NOBODY);
      return cells;
    },
  });
}
