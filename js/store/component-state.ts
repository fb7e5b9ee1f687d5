import { layout } from "../host/addon.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import type { ComponentInfo } from "../schema/info.js";
import type { Entities } from "./entities.js";
import type { Listeners } from "./listeners.js";
import { type Mirror, put } from "./mirror.js";
import type { Mode } from "./mode.js";
import { ObjectStore } from "./objects.js";
import type { RecentWrites } from "./recent-writes.js";
import { type ColumnSet, lookUp, type Table } from "./table.js";
import type { Writes } from "./writes.js";

const { slotRow, slotTable } = layout;
const INDEX_MASK = layout.maxSlots - 1;

/** What every component's state works with. */
export interface StateParts {
  readonly mode: Mode;
  readonly tell: Listeners["tell"];
  readonly mirror: Mirror;
  readonly entities: Entities;
}

/** One definition in one world. */
export class ComponentState {
  /** The table and columns of the row that `find` found last. */
  table = 0;
  columns = {} as ColumnSet;
  /** Moves with every way of writing. */
  writeCount = 0;
  /** The `serial` of the last iteration that could write to it. */
  openedIn = -1;
  /** There while someone needs its values compared. */
  writes: Writes | undefined = undefined;
  /** For an event: how many replicators address it by the world as it is when it is sent. */
  witnesses = 0;
  /** There once a spatial index or a replicator reads it. */
  recentWrites: RecentWrites | undefined = undefined;
  readonly mirror: Mirror;
  readonly tell: Listeners["tell"];
  readonly objects: ObjectStore | undefined;
  readonly isInTables: boolean;
  private readonly mode: Mode;
  private readonly entities: Entities;
  readonly #byTable: (ColumnSet | undefined)[] = [];
  #home = -1;
  #homeNumbering = -1;
  /** The home table's index, handles and targets, and the mirror's version at which they hold. */
  #pages: Int32Array = new Int32Array(0);
  #handles: Float64Array = new Float64Array(0);
  #targets: Float64Array = this.#handles;
  #atHome = -1;

  constructor(
    readonly info: ComponentInfo,
    parts: StateParts,
  ) {
    ({ mode: this.mode, tell: this.tell, mirror: this.mirror, entities: this.entities } = parts);
    this.isInTables = info.storage === "table";
    this.objects = info.kind === "object" ? new ObjectStore(info) : undefined;
  }

  /** The one table of a sparse component, a relation or a singleton. */
  get home(): Table {
    const { mirror } = this;
    if (this.#homeNumbering !== mirror.numbering) {
      this.#home = mirror.native.homeOf(this.info.id);
      this.#homeNumbering = mirror.numbering;
    }
    return mirror.table(this.#home);
  }

  columnsIn(table: number): ColumnSet | null {
    return (table < this.#byTable.length && this.#byTable[table]) || this.#open(table);
  }

  /** For a relation, `target` picks one pair, and 0 any. */
  isOn(entity: unknown, target = 0): boolean {
    if (!this.isInTables) return this.#rowAtHome(entity, target) >= 0;
    const table = this.entities.tableOf(entity);
    return table >= 0 && this.mirror.table(table).has(this.info);
  }

  /** The entity's row in `columns`, or -1. */
  find(entity: unknown, target = 0): number {
    const { mirror } = this;
    mirror.sync();
    if (!this.isInTables) return this.#findAtHome(entity, target);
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
  rowOf(entity: unknown, target = 0): number {
    const row = this.find(entity, target);
    if (row < 0) throw this.missing(entity, target);
    return row;
  }

  /** A source's first target, or 0. */
  targetOf(entity: unknown): number {
    const row = this.#firstRow(entity);
    return row < 0 ? 0 : this.#targets[row];
  }

  /** To be called before any write, with the entity if it is to only one. */
  checkWritable(entity?: Entity, target?: number): void {
    if (this.mode.refusesWrites && !this.info.traits.transient)
      this.mode.checkWrite(`a write to ${this.info.name}`);
    this.tell.writing?.(this.info, entity, target);
  }

  /** To be called before the store writes to rows that it notes itself. */
  openSome(): void {
    this.checkWritable();
    this.writeCount++;
    if (this.writes !== undefined) this.writes.isDirty = true;
  }

  /** Whether an iteration under way may still write to it, without moving `writeCount` again. */
  isOpenIn({ isIterating, serial }: { isIterating: boolean; serial: number }): boolean {
    return isIterating && this.openedIn === serial;
  }

  /** To be called for each write by handle. */
  wrote(entity: Entity): void {
    this.writeCount++;
    if (this.recentWrites !== undefined) this.recentWrites.note(entity);
    if (this.writes !== undefined) this.writes.entity(entity);
  }

  missing(entity: unknown, target = 0): EcsError {
    if (this.entities.slotOf(entity) < 0) return this.entities.notAlive(entity);
    const remedy =
      "add it first (what an iteration spawns or adds can be read once the iteration has ended)";
    const what = target === 0 ? this.info.name : `${this.info.name}(${target})`;
    const message = `${showEntity(entity as number)} has no ${what}: ${remedy}`;
    return new EcsError("MISSING_COMPONENT", message);
  }

  #findAtHome(entity: unknown, target: number): number {
    if (this.info.storage !== "singleton") return this.#rowAtHome(entity, target);
    this.#goHome();
    return 0;
  }

  #rowAtHome(entity: unknown, target: number): number {
    const row = this.#firstRow(entity);
    if (row < 0 || target === 0 || this.#targets[row] === target) return row;
    return this.info.traits.exclusive
      ? -1
      : this.mirror.findPair(this.info.id, entity as Entity, target);
  }

  /** A row holds its entity's whole handle, which settles liveness too. */
  #firstRow(entity: unknown): number {
    if (this.#atHome !== this.mirror.version) this.#goHome();
    const row = typeof entity === "number" ? lookUp(this.#pages, entity & INDEX_MASK) : -1;
    return row >= 0 && this.#handles[row] === entity ? row : -1;
  }

  #goHome(): void {
    this.mirror.sync();
    const { home, info } = this;
    this.table = home.id;
    this.columns = this.columnsIn(home.id) as ColumnSet;
    this.#atHome = this.mirror.version;
    if (info.storage === "singleton") return;
    this.#pages = home.bySource(info);
    this.#handles = home.handles;
    if (info.kind === "relation") this.#targets = home.targets(info);
  }

  #open(table: number): ColumnSet | null {
    const view = this.mirror.table(table);
    if (!view.has(this.info)) return null;
    view.holders.push(this.#byTable);
    return put(this.#byTable, table, view.columns(this.info, this.entities));
  }
}
