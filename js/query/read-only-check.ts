import { readOnlyError } from "../native/accessors.js";
import type { Storage } from "../native/storage.js";
import { EcsError } from "../schema/errors.js";
import type { NumberArray } from "../schema/fields/codec.js";
import type { FieldInfo } from "../schema/info.js";
import type { Selection } from "./selection.js";
import type { Suspects } from "./source/column-use.js";

const bytesOf = (column: NumberArray, length: number) =>
  Buffer.from(column.buffer, column.byteOffset, length);

/**
 * A typed array cannot refuse a write. So this copies a chunk's read-only columns, and gives the way
 * to put back any that differ afterwards, which then gives an error.
 */
export function guardReadOnly(
  { shape, states, storage }: Selection,
  table: number,
  count: number,
  suspects?: Suspects,
): () => EcsError | undefined {
  const entities = storage.mirror.table(table).entities(count);
  const handles = bytesOf(entities, suspects?.entities === false ? 0 : entities.byteLength);
  const handlesBefore = Buffer.from(handles);
  const guarded = states.filter(
    (_, at) => !shape.accesses[at].writable && suspects?.columns[at] !== false,
  );
  const copies = guarded.flatMap((state) => {
    const columns = state.columnsIn(table);
    if (columns === null) return [];
    return state.info.fields.map((field) => {
      const live = bytesOf(columns[field.name], count * field.codec.width);
      return { state, writeCount: state.writeCount, field, live, before: Buffer.from(live) };
    });
  });

  return () => {
    const changed = copies.filter(
      (it) => it.state.writeCount === it.writeCount && !it.live.equals(it.before),
    );
    for (const { live, before } of changed) live.set(before);
    const handlesChanged = !handles.equals(handlesBefore);
    handles.set(handlesBefore);
    if (changed.length > 0) return readOnlyError(changed[0].state.info, changed[0].field.path);
    if (!handlesChanged) return undefined;
    return new EcsError("READ_ONLY", "the entities of a chunk are read-only: change a copy");
  };
}

/** Runs a `chunks` callback. */
export function withReadOnlyCheck(
  selection: Selection,
  table: number,
  count: number,
  suspects: Suspects,
  callback: () => void,
): void {
  const undo = guardReadOnly(selection, table, count, suspects);
  let refusal: EcsError | undefined;
  try {
    callback();
  } finally {
    refusal = undo();
  }
  if (refusal !== undefined) throw refusal;
}

/** The read-only buffers that the `each` callbacks under way have been given, outermost first. */
class LentBuffers {
  readonly #lent: { field: FieldInfo; writeCount: number; live: Buffer; before: Buffer }[] = [];

  constructor(private readonly storage: Storage) {}

  get count(): number {
    return this.#lent.length;
  }

  lend(field: FieldInfo, view: NumberArray): NumberArray {
    const { writeCount } = this.storage.components.stateOf(field.component);
    const live = bytesOf(view, view.byteLength);
    this.#lent.push({ field, writeCount, live, before: Buffer.from(live) });
    return view;
  }

  /** To be called after each callback, with the `count` from before it. */
  check(start: number): void {
    if (this.#lent.length === start) return;
    const { components } = this.storage;
    const changed = this.#lent.splice(start).filter(({ field, writeCount, live, before }) => {
      return components.stateOf(field.component).writeCount === writeCount && !live.equals(before);
    });
    for (const { live, before } of changed.toReversed()) live.set(before);
    if (changed.length > 0) throw readOnlyError(changed[0].field.component, changed[0].field.path);
  }

  forget(start: number): void {
    this.#lent.length = start;
  }
}

const lent = new WeakMap<Storage, LentBuffers>();

export function lentBuffers(storage: Storage): LentBuffers {
  if (!lent.has(storage)) lent.set(storage, new LentBuffers(storage));
  return lent.get(storage) as LentBuffers;
}
