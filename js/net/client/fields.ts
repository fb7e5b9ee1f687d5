// Reads values off the wire. They are kept as they came, and made presentable only when asked for.
import { INDEXES } from "../../schema/entity.js";
import { ARRAYS, type Codec } from "../../schema/fields/codec.js";
import { EnumCodec } from "../../schema/fields/scalars.js";
import { BytesCodec, ListCodec } from "../../schema/fields/sequences.js";
import type { FieldInfo } from "../../schema/info.js";
import { damaged, type Input, unzigzag } from "./input.js";

/** A number (also for a boolean, an enum or a ref), text, bytes, or a list of those. */
export type Raw = number | string | Uint8Array | readonly Raw[];
/** One for each field. It never changes once a replica has it. */
export type Row = readonly Raw[];

/** All that it takes to read a field, or to pass over it. */
export interface WireType {
  readonly scalar: string;
  readonly isReference: boolean;
  /** How many values a boolean or an enum has, and 0 for other types. */
  readonly members: number;
  /** The most elements of a list, and 0 for no list. */
  readonly count: number;
  readonly isFixed: boolean;
  /** The most bytes of a string or of `bytes`, and 0 for numbers. */
  readonly textBytes: number;
}

const [QUANTISED, SINGLE, DOUBLE, INTEGER, MEMBER, REFERENCE] = [0, 1, 2, 3, 4, 5];
const MAX_STEPS = 2 ** 50;
/** A tuple or a buffer of more numbers is a blob. */
const MAX_WORD_CELLS = 16;

const words = new Int32Array(2);
const [singles, doubles] = [new Float32Array(words.buffer), new Float64Array(words.buffer)];

export function wireTypeOf(codec: Codec): WireType {
  const element = codec instanceof ListCodec ? codec.element : codec;
  const count = codec instanceof ListCodec ? codec.max : codec.kind === "buffer" ? codec.cells : 0;
  return {
    scalar: codec.scalar,
    isReference: codec.holdsEntities,
    members:
      element instanceof EnumCodec ? element.members.length : element.kind === "bool" ? 2 : 0,
    count,
    isFixed: count > 0 && codec.header === 0,
    textBytes: element instanceof BytesCodec ? element.max : 0,
  };
}

function codingOf({ scalar, members, isReference }: WireType, step: number): number {
  if (members > 0) return MEMBER;
  if (isReference) return REFERENCE;
  if (!scalar.startsWith("f")) return INTEGER;
  return step !== 0 ? QUANTISED : scalar === "f32" ? SINGLE : DOUBLE;
}

export function readHandle(input: Input): number {
  const handle = input.varint();
  if (handle !== 0 && handle < INDEXES) throw damaged(`has ${handle} as an entity`);
  return handle;
}

/** One of the server's fields. */
export class WireField {
  /** How many it has among an entity's words, and 0 if it is a blob. */
  readonly words: number;
  /** Whether those are bits of floats. */
  readonly isBits: boolean;
  readonly isSingle: boolean;
  readonly #coding: number;
  /** The bits that a word has to spare, for an integer. */
  readonly #shift: number;
  readonly #isSigned: boolean;

  constructor(
    readonly type: WireType,
    /** 0 unless it is quantised. */
    readonly step: number,
    /** The replica's own, if it has one. */
    readonly field: FieldInfo | undefined,
  ) {
    const { scalar, count, isFixed, isReference, textBytes } = type;
    this.#coding = codingOf(type, step);
    this.#shift = 32 - 8 * ARRAYS[scalar].BYTES_PER_ELEMENT;
    this.#isSigned = scalar.startsWith("i");
    this.isSingle = scalar === "f32";
    this.isBits = this.#coding === SINGLE || this.#coding === DOUBLE;
    const isBlob = isReference || textBytes > 0 || count > (isFixed ? MAX_WORD_CELLS : 0);
    this.words = isBlob ? 0 : (count || 1) * (this.#coding === DOUBLE ? 2 : 1);
  }

  /** The number whose words start there. Any words give one that the field can hold. */
  numberAt(cells: Int32Array, at: number): number {
    if (this.#coding !== QUANTISED) return this.#exactAt(cells, at);
    return this.isSingle ? Math.fround(cells[at] * this.step) : cells[at] * this.step;
  }

  rawAt(cells: Int32Array, start: number): Raw {
    const { count } = this.type;
    if (count === 0) return this.numberAt(cells, start);
    const list = [];
    for (let at = 0; at < this.words; at += this.words / count)
      list.push(this.numberAt(cells, start + at));
    return list;
  }

  /** The reverse of `rawAt`, for a field without a step. */
  put(cells: Int32Array, start: number, raw: Raw): void {
    if (typeof raw === "number") {
      this.putNumber(cells, start, raw);
      return;
    }
    const stride = this.words / raw.length;
    for (let at = 0; at < raw.length; at++) this.put(cells, start + at * stride, raw[at]);
  }

  putNumber(cells: Int32Array, start: number, value: number): void {
    if (!this.isBits) cells[start] = value;
    else if (this.isSingle) {
      singles[0] = value;
      cells[start] = words[0];
    } else {
      doubles[0] = value;
      cells[start] = words[0];
      cells[start + 1] = words[1];
    }
  }

  whole(input: Input): Raw {
    const { count, isFixed } = this.type;
    if (count === 0) return this.#element(input);
    const elements = [];
    for (let left = isFixed ? count : input.upTo(count, "a length"); left > 0; left--)
      elements.push(this.#element(input));
    return elements;
  }

  #exactAt(cells: Int32Array, at: number): number {
    const word = cells[at];
    if (this.#coding === INTEGER) return this.#wrapped(word);
    if (this.#coding === MEMBER) return word >= 0 && word < this.type.members ? word : 0;
    words[0] = word;
    if (this.#coding === SINGLE) return singles[0];
    words[1] = cells[at + 1];
    return doubles[0];
  }

  #wrapped(word: number): number {
    const shift = this.#shift;
    return this.#isSigned ? (word << shift) >> shift : (word << shift) >>> shift;
  }

  #element(input: Input): Raw {
    const { scalar, textBytes, members } = this.type;
    if (textBytes > 0) {
      const codec = this.field?.codec;
      const { kind } = (codec instanceof ListCodec ? codec.element : codec) ?? {};
      const length = input.upTo(textBytes, "a length");
      return kind === "string" ? input.text(length) : input.bytes(length);
    }
    switch (this.#coding) {
      case QUANTISED: {
        const code = input.upTo(2 * MAX_STEPS, "a number of steps");
        const value = code === 0 ? input.f64() : unzigzag(code - 1) * this.step;
        return this.isSingle ? Math.fround(value) : value;
      }
      case SINGLE:
        return input.f32();
      case DOUBLE:
        return input.f64();
      case INTEGER:
        return scalar === "u8" ? input.byte() : this.#wrapped(unzigzag(input.varint()));
      case MEMBER:
        return input.upTo(members - 1, "a boolean or a member of an enum");
      default:
        return readHandle(input);
    }
  }
}

/** From a value as users get it. */
export function rawOf(codec: Codec, value: unknown): Raw {
  if (codec instanceof BytesCodec) return value as Raw;
  if (codec instanceof ListCodec)
    return Array.from(value as unknown[], (it) => rawOf(codec.element, it));
  if (typeof value === "number" && codec.kind !== "enum") return value;
  const cells = new codec.Column(codec.cells);
  codec.store(cells, 0, value);
  return codec.isSingle ? cells[0] : [...cells];
}

/** What a field has that the server does not send. */
export function defaultOf({ codec, initial }: FieldInfo): Raw {
  const raw = rawOf(codec, initial);
  const round = (it: Raw): Raw => (Array.isArray(it) ? it.map(round) : Math.fround(it as number));
  return codec.scalar === "f32" ? round(raw) : raw;
}
