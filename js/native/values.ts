// Reads and writes by handle.
import type { Entity } from "../schema/entity.js";
import { generate, quote } from "../schema/generate.js";
import { type ComponentInfo, dataInfoOf, FieldInfo, type Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import type { ChangeQueue } from "./change-queue.js";
import type { Storage } from "./storage.js";
import type { ColumnSet } from "./table-view.js";

const { opAdd } = layout;

interface RowCode {
  copy(columns: ColumnSet, row: number, out: object | undefined): object;
  read: ((columns: ColumnSet, row: number) => unknown)[];
  write: ((columns: ColumnSet, row: number, value: unknown) => void)[];
}

function generateRowCode({ fields }: ComponentInfo): RowCode {
  const column = (field: FieldInfo) => `columns[${quote(field.name)}]`;
  const read = (field: FieldInfo) => field.codec.inline.read(column(field), "row");
  const writers = fields.map(
    (field, at) => `(columns, row, value) => {
      if (!(${field.codec.inline.accepts("value")})) throw fields[${at}].wrongValue(value);
      ${field.codec.inline.write(column(field), "row", "value")};
    }`,
  );
  return generate(
    { fields },
    `return {
      copy(columns, row, out) {
        if (out === undefined) return { ${fields.map((it) => `${quote(it.name)}: ${read(it)}`)} };
        ${fields.map((field) => `out[${quote(field.name)}] = ${read(field)};`).join("\n")}
        return out;
      },
      read: [${fields.map((field) => `(columns, row) => ${read(field)}`)}],
      write: [${writers}],
    }`,
  );
}

function rowCode(info: ComponentInfo): RowCode {
  info.rowCode ??= generateRowCode(info);
  return info.rowCode as RowCode;
}

/** A field's value or a copy of a component. If it is absent: `undefined`, or an error. */
export function get(
  { components }: Storage,
  entity: Entity,
  what: unknown,
  out: object | undefined,
  required: boolean,
): unknown {
  const isField = what instanceof FieldInfo;
  const info = isField ? what.component : dataInfoOf(what);
  if (out !== undefined && (typeof out !== "object" || out === null)) throw info.notValues(out);
  const state = components.stateOf(info);
  const row = required ? state.rowOf(entity) : state.find(entity);
  if (row < 0) return undefined;
  if (isField) return rowCode(info).read[what.id - info.id - 1](state.columns, row);
  return rowCode(info).copy(state.columns, row, out);
}

/** The queue in which the component still waits to be added, if there is one. */
export function queueAdding(
  { entities, walks }: Storage,
  entity: Entity,
  info: ComponentInfo,
): ChangeQueue | undefined {
  if (!walks.hasQueued || entities.slotOf(entity) < 0) return undefined;
  const queue = walks.queueDeciding(entity, info);
  return queue?.willHave(entity, info) ? queue : undefined;
}

export function setField(storage: Storage, entity: Entity, field: FieldInfo, value: unknown): void {
  const info = field.component;
  const queue = queueAdding(storage, entity, info);
  if (queue !== undefined) {
    queue.push(opAdd, entity, [field.pack(value)]);
    return;
  }
  const state = storage.components.stateOf(info);
  const row = state.rowOf(entity);
  rowCode(info).write[field.id - info.id - 1](state.columns, row, value);
  state.written = true;
}

/** Writes one component's packed values. */
export function setPacked(storage: Storage, entity: Entity, packed: Packed): void {
  const [info] = packed.components;
  const queue = queueAdding(storage, entity, info);
  if (queue !== undefined) {
    queue.push(opAdd, entity, [packed]);
    return;
  }
  const state = storage.components.stateOf(info);
  const row = state.rowOf(entity);
  storage.mirror.table(state.table).write(info, packed.words, row);
  state.written = true;
}
