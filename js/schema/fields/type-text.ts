// A field's type as snapshots spell it, such as `["tuple","f32",3]`.
import type { Codec } from "./codec.js";
import { GridCodec } from "./grid.js";
import { EnumCodec } from "./scalars.js";
import { BufferCodec, BytesCodec, ListCodec } from "./sequences.js";
import { FieldTypeInfo, t } from "./types.js";

const texts = new WeakMap<Codec, string>();

function spelling(codec: Codec): unknown {
  const { kind } = codec;
  if (codec instanceof EnumCodec)
    return [kind, codec.members, ...(codec.names ? [codec.names] : [])];
  if (codec instanceof BytesCodec) return [kind, codec.max];
  if (codec instanceof ListCodec) return [kind, spelling(codec.element), codec.max];
  if (codec instanceof GridCodec) return [kind, codec.scalar, codec.columns, codec.rows];
  return codec instanceof BufferCodec ? [kind, codec.scalar, codec.cells] : kind;
}

export function typeTextOf(codec: Codec): string {
  if (!texts.has(codec)) texts.set(codec, JSON.stringify(spelling(codec)));
  return texts.get(codec) as string;
}

function typeOf(spelt: unknown, isElement = false): FieldTypeInfo {
  const [kind, first, second, third] = Array.isArray(spelt) ? spelt : [spelt];
  if (kind === "tilemap" && !isElement)
    return new FieldTypeInfo(new GridCodec(typeOf(first, true).codec, second, third));
  const make = new Map(Object.entries(t)).get(kind) as (...given: unknown[]) => FieldTypeInfo;
  if (!Array.isArray(spelt)) return make();
  if (["tuple", "array", "buffer"].includes(kind) && !isElement)
    return make(typeOf(first, true), second);
  const type = make(first);
  if (type.codec instanceof EnumCodec) type.codec.names = second?.map(String);
  return type;
}

/** Of a type's text as `JSON.parse` gives it. `undefined` if that is no type. */
export function codecOfSpelling(spelt: unknown): Codec | undefined {
  try {
    return typeOf(spelt).codec;
  } catch {
    return undefined;
  }
}

/** `undefined` if the text is no type, or not one of that width. */
export function codecOfText(text: string, width: number): Codec | undefined {
  try {
    const { codec } = typeOf(JSON.parse(text));
    return codec.width === width ? codec : undefined;
  } catch {
    return undefined;
  }
}
