import { asEntities, type EntityArray } from "../schema/entity.js";
import type { Liveness, NumberArray } from "../schema/fields/codec.js";
import { WORLD } from "../schema/fields/source.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import { layout, type NativeStore, natively } from "./addon.js";

const { pageBits } = layout;
const PAGE_MASK = (1 << pageBits) - 1;

/** One component's columns in one table. */
export type ColumnSet = Readonly<Record<string, NumberArray>> & { readonly [WORLD]: Liveness };

/** Buffers over a store's memory. A native call must not be handed one as its input. */
export const tableBuffers = new WeakSet<ArrayBufferLike>();

export function columnSet(
  { fields }: ComponentInfo,
  world: Liveness,
  column: (field: FieldInfo, position: number) => unknown,
): ColumnSet {
  const columns = Object.fromEntries(fields.map((field, at) => [field.name, column(field, at)]));
  return Object.freeze(Object.defineProperty(columns, WORLD, { value: world })) as ColumnSet;
}

/** One table as JavaScript sees it, until its buffer or its index is replaced. */
export class TableView {
  /** The caches that hold this table's columns, by table. */
  readonly holders: unknown[][] = [];
  readonly components: ReadonlySet<number>;
  readonly #native: NativeStore;
  readonly #offsets: Map<number, number>;
  readonly #capacity: number;
  #buffer: ArrayBuffer | undefined;
  #words: Int32Array | undefined;
  #bytes: Uint8Array | undefined;
  #entities: Float64Array = new Float64Array(0);
  #handles: Float64Array | undefined;
  #targets: Float64Array | undefined;
  #bySource: Int32Array | undefined;
  #byTarget: Int32Array | undefined;

  constructor(
    native: NativeStore,
    readonly id: number,
  ) {
    const { components, capacity, fields, offsets } = natively(() => native.tableLayout(id));
    this.#native = native;
    this.components = new Set(components);
    this.#offsets = new Map(fields.map((field, at) => [field, offsets[at]]));
    this.#capacity = capacity;
  }

  /** Made at first use, because that takes tens of microseconds. */
  get buffer(): ArrayBuffer {
    if (this.#buffer === undefined) {
      this.#buffer = natively(() => this.#native.tableBuffer(this.id));
      tableBuffers.add(this.#buffer);
    }
    return this.#buffer;
  }

  has(info: ComponentInfo): boolean {
    return this.components.has(info.id);
  }

  /** The handle column, up to the capacity. */
  get handles(): Float64Array {
    this.#handles ??= new Float64Array(this.buffer, 0, this.#capacity);
    return this.#handles;
  }

  /** The first `count` handles, in place. */
  entities(count: number): EntityArray {
    if (this.#entities.length !== count) this.#entities = new Float64Array(this.buffer, 0, count);
    return asEntities(this.#entities);
  }

  columns(info: ComponentInfo, world: Liveness): ColumnSet {
    return columnSet(info, world, ({ id, codec: { Column, cells } }) => {
      return new Column(this.buffer, this.#offsets.get(id) as number, this.#capacity * cells);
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
    this.#targets ??= new Float64Array(
      this.buffer,
      this.#offsets.get(info.targetId),
      this.#capacity,
    );
    return this.#targets;
  }

  /** Writes the values that `info.pack` packed. */
  write(info: ComponentInfo, words: readonly number[], row: number): void {
    this.#words ??= new Int32Array(this.buffer);
    this.#bytes ??= new Uint8Array(this.buffer);
    for (let at = 1; at < words.length; ) {
      const { id, codec } = info.fields[words[at++] - info.id - 1];
      const start = (this.#offsets.get(id) as number) + row * codec.width;
      if (codec.width % 4 === 0) {
        for (let word = 0; word < codec.width / 4; word++) {
          this.#words[start / 4 + word] = words[at++];
        }
      } else {
        for (let byte = 0; byte < codec.width; byte++) {
          this.#bytes[start + byte] = words[at + (byte >> 2)] >> (8 * (byte & 3));
        }
        at += Math.ceil(codec.width / 4);
      }
    }
  }

  retire(): void {
    for (const holder of this.holders) holder[this.id] = undefined;
  }

  #index(info: ComponentInfo, byTarget: boolean): Int32Array {
    return new Int32Array(natively(() => this.#native.indexBuffer(info.id, byTarget)));
  }
}

/** The layout is drawn in `src/store/sets/pages.rs`. */
export function lookUp(pages: Int32Array, index: number): number {
  if (pages.length === 0 || index >> pageBits >= pages[0]) return -1;
  const page = pages[1 + (index >> pageBits)];
  return page === 0 ? -1 : pages[1 + pages[0] + ((page - 1) << pageBits) + (index & PAGE_MASK)] - 1;
}
