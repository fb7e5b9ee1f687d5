// The types whose value takes many cells.
import { checkInteger, EcsError, expected, LONE_SURROGATE, show } from "../errors/index.js";
import { Codec, isNumberArray, type Liveness, type NumberArray, typedArrayKind } from "./codec.js";
import { NumberCodec } from "./scalars.js";

const MAX_LENGTH = 65_535;
const MAX_WIDTH = 128 * 1024;

function checkLength(length: unknown, what: string, cellsEach: number, bytesEach: number): number {
  const checked = checkInteger(length, what, 1, MAX_LENGTH, "INVALID_DEFINITION");
  if (checked * cellsEach * bytesEach <= MAX_WIDTH) return checked;
  throw new EcsError("INVALID_DEFINITION", `a field may take at most ${MAX_WIDTH} bytes`);
}

// A length takes one cell, or two where cells are bytes.
const headerFor = (scalarBytes: number) => (scalarBytes === 1 ? 2 : 1);

function loadLength(column: NumberArray, at: number, most: number): number {
  const isBytes = column.BYTES_PER_ELEMENT === 1;
  const length = isBytes ? (column[at] & 0xff) | (column[at + 1] << 8) : column[at];
  return Math.min(length & 0xffff, most);
}

function storeLength(column: NumberArray, at: number, length: number): void {
  column[at] = length;
  if (column.BYTES_PER_ELEMENT === 1) column[at + 1] = length >> 8;
}

export class BytesCodec extends Codec {
  override readonly header = 2;
  override readonly isFlat = false;

  constructor(
    readonly max: number,
    kind = "bytes",
    wants = `a Uint8Array of at most ${show(max)} bytes`,
    initial: unknown = new Uint8Array(0),
  ) {
    super(kind, "u8", 2 + checkLength(max, `the size of t.${kind}`, 1, 1), wants, initial);
  }

  accepts(value: unknown): boolean {
    return typedArrayKind(value) === "Uint8Array" && (value as Uint8Array).length <= this.max;
  }

  load(column: NumberArray, at: number): unknown {
    return this.used(column, at);
  }

  store(column: NumberArray, at: number, value: unknown): void {
    column.set(value as Uint8Array, at + 2);
    this.end(column, at, (value as Uint8Array).length);
  }

  /** A copy. A browser decodes no text in shared memory, which is where its columns lie. */
  protected used(column: NumberArray, at: number): Uint8Array {
    return column.slice(at + 2, at + 2 + loadLength(column, at, this.max)) as Uint8Array;
  }

  protected end(column: NumberArray, at: number, length: number): void {
    storeLength(column, at, length);
    column.fill(0, at + 2 + length, at + this.cells);
  }
}

let encoded = new Uint8Array(0);
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class StringCodec extends BytesCodec {
  constructor(max: number) {
    super(max, "string", `well-formed text of at most ${show(max)} bytes as UTF-8`, "");
  }

  override accepts(value: unknown): boolean {
    if (typeof value !== "string" || value.length > this.max || LONE_SURROGATE.test(value))
      return false;
    return value.length * 3 <= this.max || encoder.encode(value).length <= this.max;
  }

  override load(column: NumberArray, at: number): string {
    return decoder.decode(this.used(column, at));
  }

  override store(column: NumberArray, at: number, value: string): void {
    if (encoded.length < this.max) encoded = new Uint8Array(this.max);
    super.store(column, at, encoded.subarray(0, encoder.encodeInto(value, encoded).written));
  }
}

/** The types whose value is given as a list. */
abstract class ElementsCodec extends Codec {
  abstract readonly element: Codec;
  abstract fits(length: unknown): length is number;

  accepts(value: unknown): boolean {
    return this.#isList(value) && this.#findRefused(value) < 0;
  }

  override isAssignable(value: unknown): boolean {
    if (!this.#isList(value)) return false;
    if (this.#isOfColumn(value)) return true;
    for (let index = 0; index < value.length; index++)
      if (!this.element.isAssignable(value[index])) return false;
    return true;
  }

  override wrongValue(what: string, value: unknown): EcsError {
    if (!this.#isList(value)) return super.wrongValue(what, value);
    // A number that would wrap is no cause if an accessor was given the list.
    const wrongType = Array.from(value).findIndex((it) => !this.element.isAssignable(it));
    const index = wrongType < 0 ? this.#findRefused(value) : wrongType;
    return this.element.wrongValue(`${what}[${index}]`, value[index]);
  }

  #isList(value: unknown): value is ArrayLike<unknown> {
    return (Array.isArray(value) || isNumberArray(value)) && this.fits(value.length);
  }

  #findRefused(list: ArrayLike<unknown>): number {
    if (this.#isOfColumn(list)) return -1;
    for (let index = 0; index < list.length; index++)
      if (!this.element.accepts(list[index])) return index;
    return -1;
  }

  /** Whether its type alone shows that each element fits. */
  #isOfColumn(list: ArrayLike<unknown>): boolean {
    return this.element instanceof NumberCodec && typedArrayKind(list) === this.Column.name;
  }
}

/** A tuple, or an array of up to `max` elements. */
export class ListCodec extends ElementsCodec {
  override readonly header: number;
  override readonly holdsEntities: boolean;
  override readonly isFlat: boolean;

  constructor(
    kind: "tuple" | "array",
    readonly element: Codec,
    elementDefault: unknown,
    readonly max: number,
  ) {
    if (element instanceof ElementsCodec) {
      const message = `t.${kind} cannot hold t.${element.kind}: make one flat list of it`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    const scalarBytes = element.Column.BYTES_PER_ELEMENT;
    checkLength(max, `the length of t.${kind}`, element.cells, scalarBytes);
    const isTuple = kind === "tuple";
    const header = isTuple ? 0 : headerFor(scalarBytes);
    const wants = `a list of ${isTuple ? "" : "at most "}${max} elements, each ${element.wants}`;
    const initial = Array(isTuple ? max : 0).fill(elementDefault);
    super(kind, element.scalar, header + max * element.cells, wants, initial);
    this.header = header;
    this.holdsEntities = element.holdsEntities;
    this.isFlat = isTuple && element.isSingle;
  }

  fits(length: unknown): length is number {
    if (this.header === 0) return length === this.max;
    return Number.isInteger(length) && (length as number) >= 0 && (length as number) <= this.max;
  }

  lengthAt(column: NumberArray, at: number): number {
    return this.header === 0 ? this.max : loadLength(column, at, this.max);
  }

  /** Where an element of the list at `at` starts. */
  placeOf(at: number, index: number): number {
    return at + this.header + index * this.element.cells;
  }

  resize(column: NumberArray, at: number, length: number): void {
    if (this.header === 0) return;
    if (length < this.lengthAt(column, at))
      column.fill(0, this.placeOf(at, length), at + this.cells);
    storeLength(column, at, length);
  }

  load(column: NumberArray, at: number, world: Liveness): unknown[] {
    const list = [];
    for (let index = 0, length = this.lengthAt(column, at); index < length; index++)
      list.push(this.element.load(column, this.placeOf(at, index), world));
    return list;
  }

  store(column: NumberArray, at: number, value: ArrayLike<unknown>): void {
    // The value may be a live view of these very cells.
    const list = Array.from(value).slice(0, this.max);
    list.forEach((element, index) => {
      this.element.store(column, this.placeOf(at, index), element);
    });
    this.resize(column, at, list.length);
  }
}

export class BufferCodec extends ElementsCodec {
  constructor(
    readonly element: Codec,
    elementDefault: unknown,
    length: number,
  ) {
    if (!(element instanceof NumberCodec))
      throw expected("t.buffer takes a type of numbers", element.kind, "INVALID_DEFINITION");
    checkLength(length, "the length of t.buffer", 1, element.width);
    const initial = new element.Column(length).fill(elementDefault as number);
    const wants = `a list or a typed array of ${length} numbers`;
    super("buffer", element.scalar, length, wants, initial);
  }

  fits(length: unknown): length is number {
    return length === this.cells;
  }

  load(column: NumberArray, at: number): NumberArray {
    return column.slice(at, at + this.cells);
  }

  store(column: NumberArray, at: number, value: ArrayLike<number>): void {
    column.set(value, at);
  }
}
