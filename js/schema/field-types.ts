import { expected, LABEL } from "./check.js";
import { booleanCodec, type Codec, type NumberArrayConstructor, numberCodec } from "./codec.js";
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

function typeOf<Value, Column>(codec: Codec): () => FieldType<Value, Column> {
  const type = Object.freeze(new FieldTypeInfo(codec)) as unknown as FieldType<Value, Column>;
  return (...unwanted: unknown[]) => {
    if (unwanted.length === 0) return type;
    const rule = `t.${codec.name}() takes no argument (a default is t.${codec.name}().default(…))`;
    throw expected(rule, unwanted[0], "INVALID_DEFINITION");
  };
}

const numeric = <Column>(name: string, Column: NumberArrayConstructor) =>
  typeOf<number, Column>(numberCodec(name, Column));

/** The field types. Stores wrap and round as those to a typed array do. */
export const t = Object.freeze({
  f32: numeric<Float32Array>("f32", Float32Array),
  f64: numeric<Float64Array>("f64", Float64Array),
  i8: numeric<Int8Array>("i8", Int8Array),
  i16: numeric<Int16Array>("i16", Int16Array),
  i32: numeric<Int32Array>("i32", Int32Array),
  u8: numeric<Uint8Array>("u8", Uint8Array),
  u16: numeric<Uint16Array>("u16", Uint16Array),
  u32: numeric<Uint32Array>("u32", Uint32Array),
  bool: typeOf<boolean, Uint8Array>(booleanCodec),
});
