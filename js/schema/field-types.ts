import { expected, LABEL } from "./check.js";
import { booleanCodec, type Codec, numberCodec } from "./codec.js";
import type { Phantom } from "./phantom.js";

/** A field's type: `Value` in JavaScript, and a `Column` of them in `chunks`. */
export interface FieldType<Value = unknown, Column = unknown>
  extends Phantom<{ value: Value; column: Column }> {
  /** The same type, with the value that a new component starts from. */
  default(value: Value): FieldType<Value, Column>;
}

export class FieldTypeInfo {
  constructor(
    readonly codec: Codec,
    readonly initial: unknown = codec.initial,
  ) {}

  get [LABEL](): string {
    return `the field type t.${this.codec.name}()`;
  }

  default(value: unknown): FieldTypeInfo {
    const { codec } = this;
    if (codec.accepts(value)) return new FieldTypeInfo(codec, value);
    const rule = `the default of t.${codec.name}() must be ${codec.wants}`;
    throw expected(rule, value, "INVALID_VALUE");
  }
}

function typeOf(codec: Codec): () => never {
  const type = Object.freeze(new FieldTypeInfo(codec));
  return (...unwanted: unknown[]) => {
    if (unwanted.length === 0) return type as never;
    const rule = `t.${codec.name}() takes no argument (a default is t.${codec.name}().default(…))`;
    throw expected(rule, unwanted[0], "INVALID_DEFINITION");
  };
}

export interface FieldTypes {
  f32(): FieldType<number, Float32Array>;
  f64(): FieldType<number, Float64Array>;
  i8(): FieldType<number, Int8Array>;
  i16(): FieldType<number, Int16Array>;
  i32(): FieldType<number, Int32Array>;
  u8(): FieldType<number, Uint8Array>;
  u16(): FieldType<number, Uint16Array>;
  u32(): FieldType<number, Uint32Array>;
  bool(): FieldType<boolean, Uint8Array>;
}

/** The field types. Stores wrap and round as those to a typed array do. */
export const t: FieldTypes = Object.freeze({
  f32: typeOf(numberCodec("f32", Float32Array)),
  f64: typeOf(numberCodec("f64", Float64Array)),
  i8: typeOf(numberCodec("i8", Int8Array)),
  i16: typeOf(numberCodec("i16", Int16Array)),
  i32: typeOf(numberCodec("i32", Int32Array)),
  u8: typeOf(numberCodec("u8", Uint8Array)),
  u16: typeOf(numberCodec("u16", Uint16Array)),
  u32: typeOf(numberCodec("u32", Uint32Array)),
  bool: typeOf(booleanCodec),
});
