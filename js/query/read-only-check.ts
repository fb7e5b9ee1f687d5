import type { TrackedStorage } from "../changes/tracked-storage.js";
import { SavedBytes } from "../host/memory.js";
import { EcsError } from "../schema/errors/index.js";
import type { NumberArray } from "../schema/fields/codec.js";
import type { FieldInfo } from "../schema/info.js";
import { readOnlyError } from "../store/accessors.js";
import type { Selection } from "./selection.js";
import type { Suspects } from "./source/column-use.js";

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
  const suspected = suspects?.entities === false ? 0 : entities.byteLength;
  const handles = new SavedBytes(entities, 0, suspected);
  const guarded = states.filter(
    (_, at) => !shape.accesses[at].writable && suspects?.columns[at] !== false,
  );
  const copies = guarded.flatMap((state) => {
    const columns = state.columnsIn(table);
    if (columns === null) return [];
    return state.info.fields.map((field) => {
      const bytes = new SavedBytes(columns[field.name], 0, count * field.codec.width);
      return { state, writeCount: state.writeCount, field, bytes };
    });
  });

  return () => {
    const changed = copies.filter((it) => it.state.writeCount === it.writeCount && it.bytes.differ);
    for (const { bytes } of changed) bytes.putBack();
    const handlesChanged = handles.differ;
    handles.putBack();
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
  readonly #lent: { field: FieldInfo; writeCount: number; bytes: SavedBytes }[] = [];

  constructor(private readonly storage: TrackedStorage) {}

  get count(): number {
    return this.#lent.length;
  }

  lend(field: FieldInfo, view: NumberArray): NumberArray {
    const { writeCount } = this.storage.components.stateOf(field.component);
    this.#lent.push({ field, writeCount, bytes: new SavedBytes(view, 0, view.byteLength) });
    return view;
  }

  /** To be called after each callback, with the `count` from before it. */
  check(start: number): void {
    if (this.#lent.length === start) return;
    const { components } = this.storage;
    const changed = this.#lent.splice(start).filter(({ field, writeCount, bytes }) => {
      return components.stateOf(field.component).writeCount === writeCount && bytes.differ;
    });
    for (const { bytes } of changed.toReversed()) bytes.putBack();
    if (changed.length > 0) throw readOnlyError(changed[0].field.component, changed[0].field.path);
  }

  forget(start: number): void {
    this.#lent.length = start;
  }
}

const lent = new WeakMap<TrackedStorage, LentBuffers>();

export function lentBuffers(storage: TrackedStorage): LentBuffers {
  if (!lent.has(storage)) lent.set(storage, new LentBuffers(storage));
  return lent.get(storage) as LentBuffers;
}
