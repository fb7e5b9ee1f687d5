import { wordsOf } from "../schema/codec.js";
import { showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { type ComponentInfo, type Packed, packedOf } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Entities } from "./entities.js";
import { type Mirror, put } from "./mirror.js";
import type { ColumnSet } from "./table-view.js";

const { slotRow, slotTable } = layout;

/** One component in one world. */
export class ComponentState {
  /** The table and columns of the row that `find` found last. */
  table = 0;
  columns: ColumnSet = {};
  /** Set by every way of writing, so that `checks` can tell those from writes to a read-only column. */
  written = false;
  readonly #byTable: (ColumnSet | undefined)[] = [];

  constructor(
    readonly info: ComponentInfo,
    readonly mirror: Mirror,
    private readonly entities: Entities,
  ) {}

  columnsIn(table: number): ColumnSet | null {
    return (table < this.#byTable.length && this.#byTable[table]) || this.#open(table);
  }

  isOn(entity: unknown): boolean {
    const table = this.entities.tableOf(entity);
    return table >= 0 && this.mirror.table(table).has(this.info);
  }

  /** The entity's row in `columns`, or -1. */
  find(entity: unknown): number {
    const { mirror } = this;
    mirror.sync();
    const slot = this.entities.slotOf(entity);
    if (slot < 0) return -1;
    const table = mirror.slots[slot + slotTable];
    const columns = table < 0 ? null : this.columnsIn(table);
    if (columns === null) return -1;
    this.table = table;
    if (this.columns !== columns) this.columns = columns;
    return mirror.slots[slot + slotRow];
  }

  /** As `find`, where the entity must have the component. */
  rowOf(entity: unknown): number {
    const row = this.find(entity);
    if (row < 0) throw this.missing(entity);
    return row;
  }

  missing(entity: unknown): EcsError {
    if (this.entities.slotOf(entity) < 0) return this.entities.notAlive(entity);
    const remedy = "add it first (what a walk spawns or adds can be read once the walk has ended)";
    const message = `${showEntity(entity as number)} has no ${this.info.name}: ${remedy}`;
    return new EcsError("MISSING_COMPONENT", message);
  }

  #open(table: number): ColumnSet | null {
    const view = this.mirror.table(table);
    if (!view.has(this.info)) return null;
    view.holders.push(this.#byTable);
    return put(this.#byTable, table, view.columns(this.info));
  }
}

/** The definitions that a world has met. */
export class Components {
  readonly byName = new Map<string, ComponentState>();
  readonly #byId: (ComponentState | undefined)[] = [];

  constructor(
    private readonly mirror: Mirror,
    private readonly entities: Entities,
  ) {}

  stateOf(info: ComponentInfo): ComponentState {
    return (info.id < this.#byId.length && this.#byId[info.id]) || this.#register(info);
  }

  areKnown(infos: readonly ComponentInfo[]): boolean {
    const states = this.#byId;
    for (let at = 0; at < infos.length; at++) {
      const { id } = infos[at];
      if (id >= states.length || states[id] === undefined) return false;
    }
    return true;
  }

  /** Checks what a user gave as bundles, and meets their components. */
  resolve(bundles: readonly unknown[]): Packed[] {
    const packed = bundles.map(packedOf);
    for (const { components } of packed) for (const info of components) this.stateOf(info);
    return packed;
  }

  #register(info: ComponentInfo): ComponentState {
    if (this.byName.has(info.name)) {
      const remedy = "define it once and import it, or rename one of them";
      const message = `this world already has another definition named ${info.name}: ${remedy}`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    const fields = info.fields.map(({ name, codec, initial }) => ({
      name,
      scalar: codec.name,
      initial: [...new Uint8Array(wordsOf(codec, initial).buffer, 0, codec.width)],
    }));
    this.mirror.change((native) => native.register(info.id, info.name, fields));
    const state = new ComponentState(info, this.mirror, this.entities);
    this.byName.set(info.name, state);
    this.#byId[info.id] = state;
    return state;
  }
}
