// Reads values off the wire. They are kept as they came, and made presentable only when asked for.
import { isFloat } from "../../model/blend.js";
import { INDEXES } from "../../schema/entity.js";
import type { Codec } from "../../schema/fields/codec.js";
import { EnumCodec } from "../../schema/fields/scalars.js";
import { BytesCodec, ListCodec } from "../../schema/fields/sequences.js";
import { damaged, type Input, unzigzag } from "./input.js";

/** A number (also for a boolean, an enum or a ref), text, bytes, or a list of those. */
export type Raw = number | string | Uint8Array | readonly Raw[];
/** One for each field. It never changes once a replica has it. */
export type Row = readonly Raw[];

const [BYTE, INTEGER, SINGLE, DOUBLE, QUANTISED, REFERENCE, MEMBER] = [0, 1, 2, 3, 4, 5, 6];
const MAX_STEPS = 2 ** 50;

const bits = new Int32Array(1);
const single = new Float32Array(bits.buffer);

/** How many values a boolean or an enum has, or each in a list of those. 0 for other types. */
function membersOf(codec: Codec): number {
  if (codec instanceof ListCodec) return membersOf(codec.element);
  return codec instanceof EnumCodec ? codec.members.length : codec.kind === "bool" ? 2 : 0;
}

function codingOf(codec: Codec, step: number): number {
  if (membersOf(codec) > 0) return MEMBER;
  if (codec.holdsEntities) return REFERENCE;
  if (isFloat(codec)) return step !== 0 ? QUANTISED : codec.scalar === "f32" ? SINGLE : DOUBLE;
  return codec.scalar === "u8" ? BYTE : INTEGER;
}

export function readHandle(input: Input): number {
  const handle = input.varint();
  if (handle !== 0 && handle < INDEXES) throw damaged(`has ${handle} as an entity`);
  return handle;
}

export class FieldReader {
  readonly #coding: number;
  readonly #min: number;
  readonly #max: number;

  constructor(
    readonly position: number,
    readonly codec: Codec,
    /** 0 unless it is quantised. */
    readonly step: number,
  ) {
    const range = membersOf(codec) || 256 ** codec.Column.BYTES_PER_ELEMENT;
    this.#coding = codingOf(codec, step);
    this.#min = codec.scalar.startsWith("i") ? -range / 2 : 0;
    this.#max = this.#min + range - 1;
  }

  whole(input: Input): Raw {
    return this.codec.isSingle ? this.#number(input) : this.#sequence(input, this.codec);
  }

  /** For a field that is one number. */
  difference(input: Input, before: number): number {
    switch (this.#coding) {
      case SINGLE:
        single[0] = before;
        bits[0] += unzigzag(input.varint());
        return single[0];
      case QUANTISED:
        return this.#scaled(Math.round(before / this.step) + unzigzag(input.varint()));
      case INTEGER:
        return this.#integer(before + unzigzag(input.varint()));
      default:
        return this.#number(input);
    }
  }

  #number(input: Input): number {
    switch (this.#coding) {
      case SINGLE:
        return input.f32();
      case QUANTISED: {
        const code = input.varint();
        return code === 0 ? input.f64() : this.#scaled(unzigzag(code - 1));
      }
      case BYTE:
        return input.byte();
      case INTEGER:
        return this.#integer(unzigzag(input.varint()));
      case MEMBER:
        return input.upTo(this.#max, "a boolean or a member of an enum");
      case DOUBLE:
        return input.f64();
      default:
        return readHandle(input);
    }
  }

  #integer(value: number): number {
    if (value >= this.#min && value <= this.#max) return value;
    throw damaged(`has ${value} as a ${this.codec.scalar}`);
  }

  #scaled(steps: number): number {
    if (Math.abs(steps) < MAX_STEPS) return steps * this.step;
    throw damaged(`has ${steps} as a number of steps`);
  }

  #sequence(input: Input, codec: Codec): Raw {
    if (codec instanceof BytesCodec) {
      const length = input.upTo(codec.max, "a length");
      return codec.kind === "string" ? input.text(length) : input.bytes(length);
    }
    const list = codec instanceof ListCodec ? codec : undefined;
    const max = list?.max ?? codec.cells;
    const text = list?.element.isSingle === false ? list.element : undefined;
    const elements = [];
    for (let left = codec.header === 0 ? max : input.upTo(max, "a length"); left > 0; left--)
      elements.push(text === undefined ? this.#number(input) : this.#sequence(input, text));
    return elements;
  }
}

export function readRow(input: Input, fields: readonly FieldReader[]): Raw[] {
  const row = [];
  for (const field of fields) row.push(field.whole(input));
  return row;
}
