// What every iteration does around its loop. It is shared, so V8 optimises it once for all systems.
import type { Entity } from "../schema/entity.js";
import type { Shape } from "../schema/shape.js";
import type { Callback } from "../schema/system/system.js";
import { type DriverKind, generateLoop, type Loop } from "./loops.js";
import type { Rows, Selection } from "./selection.js";

/** With a context, the callback's last argument is that, and the entity or entities are set on it. */
export type Driver = (selection: Selection, callback: Callback, context?: object) => void;

/**
 * A loop that V8 first compiles in the middle of one long call can stay with that code for good, and
 * allocate its accessors. In slices it is called often, and compiled as any function is.
 */
const SLICE = 1024;

function inSlices(
  loops: Loop[],
  selection: Selection,
  over: unknown,
  count: number,
  callback: Callback,
  context: object | undefined,
): void {
  for (let start = 0; start < count; start += SLICE) {
    const end = Math.min(count, start + SLICE);
    loops[0].call(null, selection, over, callback, context, start, end);
  }
}

/** By context, the entity for which an `each` threw. Whoever passed the context takes it out. */
export const failedEntities = new WeakMap<object, Entity>();

/** The row or the table that threw counts as reached, or one bad row would block the rest for good. */
function firstUnreached(selection: Selection, rows: Rows, tables?: readonly number[]): number {
  const { stoppedAt } = selection;
  if (tables === undefined || stoppedAt < 0) return stoppedAt + 1;
  return selection.endOfTable(rows, tables[stoppedAt]);
}

function driverOf(shape: Shape, kind: DriverKind, source: string): Driver {
  // V8 cannot see through `loops[0].call`. So it compiles the loop by itself, and has its whole
  // budget of inlining for the callback and its accessors.
  const loops: Loop[] = [generateLoop(shape, kind, source)];
  const written = shape.accesses.flatMap(({ writable }, at) => (writable ? at : []));
  const isEach = kind.body === "each";
  const overRows = isEach && shape.picksRows;

  return (selection, callback, context) => {
    const { storage } = selection;
    const { mirror, commandBuffer } = storage;
    const rows = overRows || selection.shape.hasChanges ? selection.rows(true) : undefined;
    const tables = overRows
      ? undefined
      : rows
        ? selection.tablesOf(rows)
        : selection.native().tables;
    let table = -1;
    selection.stoppedAt = -1;
    const outer = commandBuffer.begin();
    try {
      if (rows !== undefined) rows.iterations++;
      selection.iterations++;
      try {
        for (let i = 0; i < written.length; i++) {
          if (tables !== undefined) selection.openTables(written[i]);
          else selection.openRows(written[i], rows as Rows);
        }
        if (tables === undefined) {
          inSlices(loops, selection, rows, (rows as Rows).count, callback, context);
        } else if (isEach) {
          for (let at = 0; at < tables.length; at++) {
            table = tables[at];
            inSlices(loops, selection, table, mirror.counts[table], callback, context);
          }
        } else loops[0].call(null, selection, tables, callback, context);
      } finally {
        if (rows !== undefined) rows.iterations--;
        selection.iterations--;
      }
    } catch (thrown) {
      try {
        const { stoppedAt } = selection;
        if (isEach && context !== undefined && stoppedAt >= 0)
          failedEntities.set(context, (rows ?? mirror.table(table)).handles[stoppedAt] as Entity);
        if (rows !== undefined) selection.putBack(rows, firstUnreached(selection, rows, tables));
      } finally {
        commandBuffer.abort(outer, thrown);
      }
    }
    commandBuffer.end(outer);
  };
}

/** Past this the oldest driver is dropped, so that generated callbacks cannot fill memory. */
const MAX_SHARED_DRIVERS = 4096;
const shared = new Map<string, Driver>();

/** One driver for each callback's source: a closure made anew, or in another world, finds it warm. */
export function driverFor(shape: Shape, kind: DriverKind, source: string): Driver {
  if (kind.body === "chunks") shape.checkChunks();
  const key = `${kind.body} ${kind.withContext} ${kind.checks} ${shape.picksRows} ${shape.accessKey} ${source}`;
  let driver = shared.get(key);
  if (driver === undefined) {
    if (shared.size === MAX_SHARED_DRIVERS) shared.delete(shared.keys().next().value as string);
    driver = driverOf(shape, kind, source);
    shared.set(key, driver);
  }
  return driver;
}
