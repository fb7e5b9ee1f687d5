import { allocate } from "../host/allocate.js";
import type { NumberArray } from "../schema/fields/codec.js";
import type { Storage } from "../store/storage.js";
import { type ColumnSet, columnSet } from "../store/table.js";
import type { Subscription } from "./comparison.js";

/** A copy of the removed values or the events that a reader has just taken. */
export function takenRows(
  { entities, mirror }: Storage,
  { state, id }: Subscription,
): [ColumnSet, number] {
  const { info } = state;
  const count = mirror.native.backlogCount(info.id, id, true);
  const columns = columnSet(info, entities, ({ codec }, position) => {
    const column = allocate<NumberArray>(codec.Column, count * codec.cells);
    if (count > 0) mirror.native.copyBacklog(info.id, id, position, new Uint8Array(column.buffer));
    return column;
  });
  return [columns, count];
}
