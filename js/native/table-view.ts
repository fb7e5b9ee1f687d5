import type { NumberArray } from "../schema/codec.js";
import type { EntityArray } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import { type NativeStore, natively } from "./addon.js";

export type ColumnSet = Readonly<Record<string, NumberArray>>;

/** One table as JavaScript sees it, until its buffer is replaced. */
export class TableView {
  /** The caches that hold this table's columns, by table. */
  readonly holders: (ColumnSet | undefined)[][] = [];
  readonly #native: NativeStore;
  readonly #components: Set<number>;
  readonly #offsets: Map<number, number>;
  readonly #capacity: number;
  #buffer: ArrayBuffer | undefined;
  #words: Int32Array | undefined;
  #bytes: Uint8Array | undefined;
  #entities = new Float64Array(0);

  constructor(
    native: NativeStore,
    readonly id: number,
  ) {
    const { components, capacity, fields, offsets } = natively(() => native.tableLayout(id));
    this.#native = native;
    this.#components = new Set(components);
    this.#offsets = new Map(fields.map((field, at) => [field, offsets[at]]));
    this.#capacity = capacity;
  }

  /** Made at first use, because that takes tens of microseconds. */
  get buffer(): ArrayBuffer {
    this.#buffer ??= this.#native.buffer(this.id);
    return this.#buffer;
  }

  has(info: ComponentInfo): boolean {
    return this.#components.has(info.id);
  }

  /** The first `count` handles, in place. */
  entities(count: number): EntityArray {
    if (this.#entities.length !== count) this.#entities = new Float64Array(this.buffer, 0, count);
    return this.#entities as Float64Array as EntityArray;
  }

  columns({ fields }: ComponentInfo): ColumnSet {
    const columns = fields.map(({ id, name, codec: { Column, width } }) => {
      const length = (this.#capacity * width) / Column.BYTES_PER_ELEMENT;
      return [name, new Column(this.buffer, this.#offsets.get(id) as number, length)];
    });
    return Object.freeze(Object.fromEntries(columns));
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
}
