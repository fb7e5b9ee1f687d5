// What `chunks` hands out for fields whose values are no plain numbers.
import { expected } from "../schema/errors/index.js";
import type { Liveness, NumberArray } from "../schema/fields/codec.js";
import { WORLD } from "../schema/fields/source.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import { type ColumnSet, columnSet } from "./table.js";

class ValueColumn {
  readonly #field: FieldInfo;
  readonly #cells: NumberArray;
  readonly #world: Liveness;

  constructor(field: FieldInfo, cells: NumberArray, world: Liveness) {
    this.#field = field;
    this.#cells = cells;
    this.#world = world;
  }

  get(row: number): unknown {
    return this.#field.codec.load(this.#cells, this.#startOf(row), this.#world);
  }

  set(row: number, value: unknown): void {
    if (!this.#field.codec.accepts(value)) throw this.#field.wrongValue(value);
    this.#field.codec.store(this.#cells, this.#startOf(row), value);
  }

  #startOf(row: number): number {
    const start = row * this.#field.codec.cells;
    if (Number.isInteger(row) && start >= 0 && start < this.#cells.length) return start;
    throw expected(`expected a row of ${this.#field.path}`, row);
  }
}

export const hasValueColumns = (info: ComponentInfo): boolean =>
  info.fields.some(({ codec }) => !codec.isFlat);

const wrapped = new WeakMap<ColumnSet, object>();

export function withValueColumns(info: ComponentInfo, columns: ColumnSet | null): object | null {
  if (columns === null) return null;
  if (!wrapped.has(columns)) {
    const world = columns[WORLD];
    const wrap = (field: FieldInfo) =>
      field.codec.isFlat ? columns[field.name] : new ValueColumn(field, columns[field.name], world);
    wrapped.set(columns, columnSet(info, world, wrap));
  }
  return wrapped.get(columns) as object;
}
