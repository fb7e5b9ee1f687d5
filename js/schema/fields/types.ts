import type { Entity } from "../entity.js";
import { expected, LABEL, printByLabel, refuseExtra } from "../errors/index.js";
import type { Phantom } from "../phantom.js";
import type { Codec, NumberArray } from "./codec.js";
import { BooleanCodec, EnumCodec, NumberCodec, RefCodec } from "./scalars.js";
import { BufferCodec, BytesCodec, ListCodec, StringCodec } from "./sequences.js";

/** What may be given for a field whose value is `Value`. */
export type Input<Value> = [Value] extends [NumberArray]
  ? ArrayLike<number>
  : [Value] extends [unknown[]]
    ? Readonly<Value>
    : Value;

/** A field's type: `Value` in JavaScript, and a `Column` of them in `chunks`. */
export interface FieldType<Value = unknown, Column = unknown>
  extends Phantom<{ value: Value; column: Column }> {
  /** The same type, with the value that a new component starts from. */
  default<Self>(this: Self, value: Input<Self extends FieldType<infer Own> ? Own : never>): Self;
}

/** The column of a field whose values are no plain numbers. */
export interface ValueColumn<Value> {
  /** A copy. */
  get(row: number): Value;
  set(row: number, value: Input<Value>): void;
}

type Tuple<Value, Length extends number, Built extends Value[] = []> = number extends Length
  ? Value[]
  : Built["length"] extends Length
    ? Built
    : Built["length"] extends 32
      ? Value[]
      : Tuple<Value, Length, [...Built, Value]>;

type Member = string | number;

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
  /** A column holds each member's place in the declaration. */
  enum<const Members extends readonly Member[] | Readonly<Record<string, Member>>>(
    members: Members,
  ): FieldType<
    Members extends readonly Member[] ? Members[number] : Members[keyof Members & string],
    Uint8Array | Uint16Array
  >;
  /** Every row takes `maxBytes`, 256 by default. Longer text is an error, never a cut. */
  string(maxBytes?: number): FieldType<string, ValueColumn<string>>;
  bytes(maxBytes?: number): FieldType<Uint8Array, ValueColumn<Uint8Array>>;
  /** Reads `null` once its target is despawned. A column holds 0 for none. */
  ref(): FieldType<Entity | null, Float64Array>;
  /** A typed array as its column has element `i` of a row at `row * length + i`. */
  tuple<Value, Column, const Length extends number>(
    element: FieldType<Value, Column>,
    length: Length,
  ): FieldType<
    Tuple<Value, Length>,
    [Column] extends [NumberArray] ? Column : ValueColumn<Tuple<Value, Length>>
  >;
  array<Value>(element: FieldType<Value>, max: number): FieldType<Value[], ValueColumn<Value[]>>;
  /** An accessor gives a view of the row's numbers themselves. */
  buffer<Column extends NumberArray>(
    element: FieldType<number, Column>,
    length: number,
  ): FieldType<Column, Column>;
}

export const EVERYTHING_LIVES = { isAlive: (entity: unknown) => entity !== 0 };

export class FieldTypeInfo {
  constructor(
    readonly codec: Codec,
    readonly initial: unknown = codec.initial,
  ) {}

  get [LABEL](): string {
    return `the field type t.${this.codec.kind}()`;
  }

  default(value: unknown, extra?: unknown): FieldTypeInfo {
    const { codec } = this;
    if (extra !== undefined) refuseExtra("default", "give a list as one array", extra);
    if (codec.accepts(value)) return new FieldTypeInfo(codec, copyOf(codec, value));
    throw codec.wrongValue(`the default of t.${codec.kind}()`, value);
  }
}

printByLabel(FieldTypeInfo);

export function copyOf(codec: Codec, value: unknown): unknown {
  if (codec.isSingle) return value;
  const column = new codec.Column(codec.cells);
  codec.store(column, 0, value);
  return codec.load(column, 0, EVERYTHING_LIVES);
}

export function typeInfoOf(type: unknown, what: string): FieldTypeInfo {
  if (type instanceof FieldTypeInfo) return type;
  throw expected(`${what} must be a field type such as t.f32()`, type, "INVALID_DEFINITION");
}

/** Refuses an argument after the last that `make` takes, which is likely meant as a default. */
function typeMaker<Given extends unknown[]>(
  kind: string,
  most: number,
  make: (...given: Given) => FieldTypeInfo,
) {
  const maker = (...given: Given) => {
    if (given.length <= most) return make(...given);
    const takes = ["no argument", "one argument", "two arguments"][most];
    const rule = `t.${kind}() takes ${takes} (a default is t.${kind}(${most > 0 ? "…" : ""}).default(…))`;
    throw expected(rule, given[most], "INVALID_DEFINITION");
  };
  return [kind, maker] as const;
}

function plain(codec: Codec) {
  const type = new FieldTypeInfo(codec);
  return typeMaker(codec.kind, 0, () => type);
}

function listOf(kind: "tuple" | "array" | "buffer") {
  return typeMaker(kind, 2, (element: unknown, length: number) => {
    const { codec, initial } = typeInfoOf(element, `the element of t.${kind}`);
    if (kind === "buffer") return new FieldTypeInfo(new BufferCodec(codec, initial, length));
    return new FieldTypeInfo(new ListCodec(kind, codec, initial, length));
  });
}

const NUMBERS = ["f32", "f64", "i8", "i16", "i32", "u8", "u16", "u32"];

/**
 * The field types.
 *
 * In `chunks`, a column of booleans is bytes, of an enum each member's place, and of refs handles
 * with 0 for none; a dead handle may stay there until the tick ends. A tuple's or a buffer's
 * element `i` is at `row * n + i`. Text, bytes and arrays have `get(row)` and `set(row, value)`.
 *
 * `get` gives copies. An accessor gives a tuple or an array as a live list, and a buffer as a view
 * of the row itself, for use until the next structural change.
 */
export const t = Object.freeze(
  Object.fromEntries([
    ...NUMBERS.map((scalar) => plain(new NumberCodec(scalar))),
    plain(new BooleanCodec()),
    plain(new RefCodec()),
    typeMaker("enum", 1, (members: unknown) => new FieldTypeInfo(new EnumCodec(members))),
    typeMaker("string", 1, (max: number = 256) => new FieldTypeInfo(new StringCodec(max))),
    typeMaker("bytes", 1, (maxBytes: number = 256) => new FieldTypeInfo(new BytesCodec(maxBytes))),
    listOf("tuple"),
    listOf("array"),
    listOf("buffer"),
  ]),
) as unknown as FieldTypes;
