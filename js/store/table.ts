import { engine, layout, type NativeStore } from "../host/addon.js";
import type { Region } from "../host/engine.js";
import { arrayIn, type StoreMemory } from "../host/memory.js";
import { asEntities, type EntityArray } from "../schema/entity.js";
import type { Liveness, NumberArray } from "../schema/fields/codec.js";
import { WORLD } from "../schema/fields/source.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";

const { pageBits } = layout;
const PAGE_MASK = (1 << pageBits) - 1;

/** One component's columns in one table. */
export type ColumnSet = Readonly<Record<string, NumberArray>> & { readonly [WORLD]: Liveness };

export function columnSet(
  { fields }: ComponentInfo,
  world: Liveness,
  column: (field: FieldInfo, position: number) => unknown,
): ColumnSet {
  const columns = Object.fromEntries(fields.map((field, at) => [field.name, column(field, at)]));
  return Object.freeze(Object.defineProperty(columns, WORLD, { value: world })) as ColumnSet;
}

/** One table as JavaScript sees it, until its buffer or its index is replaced. */
export class Table {
  /** The caches that hold this table's columns, by table. */
  readonly holders: unknown[][] = [];
  readonly components: ReadonlySet<number>;
  readonly #offsets: Map<number, number>;
  readonly #capacity: number;
  #region: Region | undefined;
  readonly #indexes: Region[] = [];
  #words: Int32Array | undefined;
  #bytes: Uint8Array | undefined;
  #entities: Float64Array = new Float64Array(0);
  #handles: Float64Array | undefined;
  #targets: Float64Array | undefined;
  #bySource: Int32Array | undefined;
  #byTarget: Int32Array | undefined;

  constructor(
    native: NativeStore,
    private readonly memory: StoreMemory,
    readonly id: number,
  ) {
    const { components, capacity, fields, offsets } = native.tableLayout(id);
    this.components = new Set(components);
    this.#offsets = new Map(fields.map((field, at) => [field, offsets[at]]));
    this.#capacity = capacity;
  }

  /** Made at first use, because that takes tens of microseconds. */
  get region(): Region {
    this.#region ??= this.memory.table(this.id);
    return this.#region;
  }

  has(info: ComponentInfo): boolean {
    return this.components.has(info.id);
  }

  /** The handle column, up to the capacity. */
  get handles(): Float64Array {
    this.#handles ??= arrayIn(this.region, Float64Array, 0, this.#capacity);
    return this.#handles;
  }

  /** The first `count` handles, in place. */
  entities(count: number): EntityArray {
    if (this.#entities.length !== count)
      this.#entities = arrayIn(this.region, Float64Array, 0, count);
    return asEntities(this.#entities);
  }

  columns(info: ComponentInfo, world: Liveness): ColumnSet {
    return columnSet(info, world, ({ id, codec: { Column, cells } }) => {
      return arrayIn(this.region, Column, this.#offsets.get(id), this.#capacity * cells);
    });
  }

  /** In the table of a sparse component or a relation: each entity's first row, for `lookUp`. */
  bySource(info: ComponentInfo): Int32Array {
    this.#bySource ??= this.#index(info, false);
    return this.#bySource;
  }

  rowOfTarget(info: ComponentInfo, index: number): number {
    this.#byTarget ??= this.#index(info, true);
    return lookUp(this.#byTarget, index);
  }

  targets(info: ComponentInfo): Float64Array {
    const start = this.#offsets.get(info.targetId);
    this.#targets ??= arrayIn(this.region, Float64Array, start, this.#capacity);
    return this.#targets;
  }

  /** Writes the values that `info.pack` packed. */
  write(info: ComponentInfo, words: readonly number[], row: number): void {
    this.#words ??= arrayIn(this.region, Int32Array);
    this.#bytes ??= arrayIn(this.region, Uint8Array);
    for (let at = 1; at < words.length; ) {
      const { id, codec } = info.fields[words[at++] - info.id - 1];
      const start = (this.#offsets.get(id) as number) + row * codec.width;
      if (codec.width % 4 === 0) {
        for (let word = 0; word < codec.width / 4; word++)
          this.#words[start / 4 + word] = words[at++];
      } else {
        for (let byte = 0; byte < codec.width; byte++)
          this.#bytes[start + byte] = words[at + (byte >> 2)] >> (8 * (byte & 3));
        at += Math.ceil(codec.width / 4);
      }
    }
  }

  retire(): void {
    for (const holder of this.holders) holder[this.id] = undefined;
  }

  /** For one that is retired, and that no loop is running over. */
  release(): void {
    for (const region of this.#indexes) engine.release(region);
    if (this.#region !== undefined) engine.release(this.#region);
  }

  #index(info: ComponentInfo, byTarget: boolean): Int32Array {
    const region = this.memory.index(info.id, byTarget);
    this.#indexes.push(region);
    return arrayIn(region, Int32Array);
  }
}

/** The layout is drawn in `src/store/sets/pages.rs`. */
export function lookUp(pages: Int32Array, index: number): number {
  if (pages.length === 0 || index >> pageBits >= pages[0]) return -1;
  const page = pages[1 + (index >> pageBits)];
  return page === 0 ? -1 : pages[1 + pages[0] + ((page - 1) << pageBits) + (index & PAGE_MASK)] - 1;
}
