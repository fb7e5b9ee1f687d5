// A replica's tilemaps, which change by runs of cells. They have no history.
import type { ReadonlyTilemap } from "../../schema/api/reader.js";
import { ARRAYS, type NumberArray } from "../../schema/fields/codec.js";
import type { ComponentInfo } from "../../schema/info.js";
import { cellReader, gridOf } from "../../schema/tilemap.js";
import { damaged, type Input } from "./input.js";
import type { Listed } from "./manifest.js";

const BLOCK_BYTES = 256;

const widthOf = ({ fields }: Listed) => ARRAYS[fields[0].type.scalar].BYTES_PER_ELEMENT;
const blocksOf = (listed: Listed) => Math.ceil((listed.cells * widthOf(listed)) / BLOCK_BYTES);

/** What one packet does to tilemaps. */
export class CellChanges {
  /** How many slots their blocks take on the wire. */
  readonly blocks: number;
  readonly runs: { info: ComponentInfo; offset: number; bytes: Uint8Array }[] = [];

  constructor(readonly tilemaps: readonly Listed[]) {
    this.blocks = tilemaps.reduce((sum, it) => sum + blocksOf(it), 0);
  }

  read(number: number, input: Input): void {
    let [at, block] = [0, number];
    for (; block >= blocksOf(this.tilemaps[at]); at++) block -= blocksOf(this.tilemaps[at]);
    const { info, cells } = this.tilemaps[at];
    const width = widthOf(this.tilemaps[at]);
    const end = Math.min((block + 1) * BLOCK_BYTES, cells * width);
    let offset = block * BLOCK_BYTES;
    for (let length = input.varint() * width; length > 0; length = input.varint() * width) {
      offset += input.varint() * width;
      if (offset + length > end) throw damaged("has cells beyond their block");
      const bytes = input.bytes(length);
      if (info !== undefined) this.runs.push({ info, offset, bytes });
      offset += length;
    }
  }
}

export class Tilemaps {
  readonly #cells = new Map<ComponentInfo, NumberArray>();
  readonly #readers = new Map<ComponentInfo, ReadonlyTilemap>();

  of(info: ComponentInfo): ReadonlyTilemap {
    if (!this.#readers.has(info)) {
      const { columns: width, rows: height } = gridOf(info);
      const data = this.#cellsOf(info);
      this.#readers.set(info, Object.freeze({ width, height, get: cellReader(info, data), data }));
    }
    return this.#readers.get(info) as ReadonlyTilemap;
  }

  /** Returns those that may have changed. */
  commit({ tilemaps, runs }: CellChanges, isFresh: boolean): Set<ComponentInfo> {
    const changed = new Set<ComponentInfo>();
    if (isFresh) {
      for (const [info, cells] of this.#cells) cells.fill(info.fields[0].initial as number);
      for (const { info, blank } of tilemaps) if (info) this.#cellsOf(info).fill(blank);
      for (const info of this.#cells.keys()) changed.add(info);
    }
    for (const { info, offset, bytes } of runs) {
      const held = new Uint8Array(this.#cellsOf(info).buffer, offset, bytes.length);
      if (held.some((byte, at) => byte !== bytes[at])) changed.add(info);
      held.set(bytes);
    }
    return changed;
  }

  #cellsOf(info: ComponentInfo): NumberArray {
    const { codec, initial } = info.fields[0];
    const cells = this.#cells.get(info) ?? new codec.Column(codec.cells).fill(initial as number);
    this.#cells.set(info, cells);
    return cells;
  }
}
