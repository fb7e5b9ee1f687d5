import { natively } from "../native/addon.js";
import type { ComponentState } from "../native/components.js";
import type { Storage } from "../native/storage.js";
import type { Entity, EntityArray } from "../schema/entity.js";
import type { Shape } from "./shape.js";

/** What a query's shape selects in one world. */
export class Selection {
  /** The store's number for it. */
  readonly id: number;
  /** One for each argument. */
  readonly states: ComponentState[];
  #tables: number[] = [];
  #tableSet = -1;
  #lookup: Set<number> | undefined;

  constructor(
    readonly storage: Storage,
    readonly shape: Shape,
  ) {
    const { components, mirror } = storage;
    this.states = shape.accesses.map(({ info }) => components.stateOf(info));
    const filter = shape.filter((info) => components.stateOf(info));
    this.id = natively(() => mirror.native.addQuery(filter));
  }

  /** The tables that match, in the order of a walk. Some may be empty. */
  tables(): readonly number[] {
    const { mirror } = this.storage;
    mirror.sync();
    if (this.#tableSet !== mirror.tableSet) this.#fetchTables();
    return this.#tables;
  }

  count(): number {
    const tables = this.tables();
    const { counts } = this.storage.mirror;
    let count = 0;
    for (let at = 0; at < tables.length; at++) count += counts[tables[at]];
    return count;
  }

  first(): Entity | null {
    const { mirror } = this.storage;
    const table = this.tables().find((id) => mirror.counts[id] > 0);
    return table === undefined ? null : mirror.table(table).entities(mirror.counts[table])[0];
  }

  entities(): EntityArray {
    const { mirror } = this.storage;
    const entities = new Float64Array(this.count()) as Float64Array as EntityArray;
    let at = 0;
    for (const table of this.tables()) {
      const count = mirror.counts[table];
      if (count > 0) entities.set(mirror.table(table).entities(count), at);
      at += count;
    }
    return entities;
  }

  has(entity: Entity): boolean {
    const tables = this.tables();
    this.#lookup ??= new Set(tables);
    return this.#lookup.has(this.storage.entities.tableOf(entity));
  }

  #fetchTables(): void {
    const { mirror } = this.storage;
    this.#tables = natively(() => mirror.native.queryTables(this.id));
    this.#tableSet = mirror.tableSet;
    this.#lookup = undefined;
  }
}
