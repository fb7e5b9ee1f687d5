// Copies of values that are about to be written. They hold only until a row moves.
import { SavedBytes } from "../host/memory.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import type { ComponentState } from "./component-state.js";
import type { ObjectStore } from "./objects.js";
import { cellsOf } from "./tilemaps.js";

export interface ValueCopy {
  /** Trades places with the world's values, and tells whose differ. A singleton's entity is `null`. */
  swap(onDifference?: (what: Entity | null | Cell) => void): void;
}

/** One of a tilemap's. */
export interface Cell {
  readonly info: ComponentInfo;
  readonly place: number;
}

function copyOfCells(state: ComponentState, only: number | undefined): ValueCopy {
  const first = only ?? 0;
  const live = cellsOf(state).subarray(first, only === undefined ? undefined : only + 1);
  const copy = live.slice();
  return {
    swap(onDifference) {
      for (let at = 0; at < live.length; at++) {
        if (Object.is(live[at], copy[at])) continue;
        [live[at], copy[at]] = [copy[at], live[at]];
        state.writeCount++;
        onDifference?.({ info: state.info, place: first + at });
      }
    },
  };
}

function copyOfRows(state: ComponentState, table: number, first: number, count: number): ValueCopy {
  const columns = state.columnsIn(table) as ComponentState["columns"];
  const { handles } = state.mirror.table(table);
  const entityAt = (row: number) =>
    state.info.storage === "singleton" ? null : (handles[first + row] as Entity);
  const fields = state.info.fields.map(({ name, codec: { width } }) => {
    return { width, bytes: new SavedBytes(columns[name], first * width, count * width) };
  });
  return {
    swap(onDifference) {
      for (const { width, bytes } of fields) {
        if (!bytes.differ) continue;
        state.writeCount++;
        const { live, copy } = bytes;
        for (let at = 0; at < live.length; at++) {
          const byte = live[at];
          if (byte === copy[at]) continue;
          live[at] = copy[at];
          copy[at] = byte;
          onDifference?.(entityAt(Math.floor(at / width)));
        }
      }
    },
  };
}

/** Neither object may go to the pool while the other stands in for it. */
function copyOfObject(objects: ObjectStore, entity: Entity): ValueCopy {
  let instance = objects.of(entity);
  objects.disown(entity);
  return {
    swap(onDifference) {
      const present = objects.of(entity);
      objects.disown(entity);
      if (objects.attach(entity, { instance })) onDifference?.(entity);
      instance = present;
    },
  };
}

/** Of one entity's component or pair or, without an entity, of all that have it. A tilemap's `target` is a cell. */
export function copiesOf(state: ComponentState, entity?: Entity, target?: number): ValueCopy[] {
  const { mirror, objects } = state;
  if (state.info.kind === "tilemap") return [copyOfCells(state, target)];
  if (entity !== undefined) {
    const row = state.find(entity, target);
    if (row < 0) return [];
    return [objects ? copyOfObject(objects, entity) : copyOfRows(state, state.table, row, 1)];
  }
  mirror.sync();
  const copies: ValueCopy[] = [];
  for (let table = 0; table < mirror.tableCount; table++) {
    const count = mirror.counts[table];
    if (count > 0 && state.columnsIn(table) !== null)
      copies.push(copyOfRows(state, table, 0, count));
  }
  return copies;
}
