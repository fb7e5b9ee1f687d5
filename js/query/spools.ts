import { natively } from "../native/addon.js";
import { allocate } from "../native/allocate.js";
import type { Subscription } from "../native/comparison.js";
import type { Storage } from "../native/storage.js";
import { type ColumnSet, columnSet } from "../native/table-view.js";
import type { NumberArray } from "../schema/fields/codec.js";

/** A copy of the removed values or the events that a reader has just taken. */
export function takenRows(
  { entities, mirror }: Storage,
  { state, id }: Subscription,
): [ColumnSet, number] {
  const { info } = state;
  return natively(() => {
    const count = mirror.native.spoolCount(info.id, id, true);
    const columns = columnSet(info, entities, ({ codec }, position) => {
      const column = allocate<NumberArray>(codec.Column, count * codec.cells);
      if (count > 0) mirror.native.copySpool(info.id, id, position, new Uint8Array(column.buffer));
      return column;
    });
    return [columns, count];
  });
}
