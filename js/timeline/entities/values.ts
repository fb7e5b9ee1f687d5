// Fields' values and saved objects, to and from JSON that a person can read.
import type { Json } from "../../schema/api/exported.js";
import { isDictionary, isPlainObject } from "../../schema/errors/index.js";
import type { Codec } from "../../schema/fields/codec.js";
import { EnumCodec, NumberCodec } from "../../schema/fields/scalars.js";
import { BufferCodec, ListCodec } from "../../schema/fields/sequences.js";
import { fromJson, MAX_DEPTH } from "../../schema/plain.js";
import { pathTo, wrong } from "./format.js";

const BYTE = new NumberCodec("u8");
/** The numbers that JSON lacks. */
const SPELT: readonly unknown[] = ["NaN", "Infinity", "-Infinity", "-0"];

function elementOf(codec: Codec): Codec | undefined {
  if (codec instanceof ListCodec || codec instanceof BufferCodec) return codec.element;
  return codec.kind === "bytes" ? BYTE : undefined;
}

function numberJson(value: number, isSingle: boolean): Json {
  if (Object.is(value, -0)) return "-0";
  if (!Number.isFinite(value)) return `${value}`;
  if (Number.isInteger(value) && Math.abs(value) < 1e6) return value;
  // 0.1, and not 0.10000000149011612.
  for (let digits = 6; isSingle && digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/** `idOf` gives `null` for an entity that is not exported. */
export function valueJson(codec: Codec, value: unknown, idOf: (entity: unknown) => Json): Json {
  const element = elementOf(codec);
  if (element) return Array.from(value as unknown[], (it) => valueJson(element, it, idOf));
  if (codec.holdsEntities) return idOf(value);
  if (codec instanceof NumberCodec) return numberJson(value as number, codec.scalar === "f32");
  if (codec instanceof EnumCodec && codec.names) return codec.names[codec.numberOf(value)];
  return value as Json;
}

export type EntityAt = (path: string, id: unknown) => number;

/** The value as a field of this type would hold it. */
export function valueAt(path: string, codec: Codec, json: unknown, entityAt: EntityAt): unknown {
  const element = elementOf(codec);
  let value = json;
  if (element) {
    const most = codec instanceof ListCodec ? codec.max : codec.cells - codec.header;
    const isFixed = codec.header === 0;
    if (!Array.isArray(json) || (isFixed ? json.length !== most : json.length > most))
      throw wrong(path, `a list of ${isFixed ? "" : "at most "}${most}`, json);
    const list = Array.from(json, (it, at) => valueAt(`${path}[${at}]`, element, it, entityAt));
    return codec instanceof ListCodec ? list : new codec.Column(list as number[]);
  }
  if (codec.holdsEntities) return json === null ? null : entityAt(path, json);
  if (codec instanceof EnumCodec && codec.names) {
    value = codec.memberNamed(json) ?? json;
    if (!codec.accepts(value))
      throw wrong(path, `one of ${codec.names.slice(0, 12).join(", ")}`, json);
  } else if (codec instanceof NumberCodec && SPELT.includes(json)) value = Number(json);
  if (!codec.accepts(value)) throw wrong(path, codec.wants, json);
  if (codec.scalar !== "f32") return value;
  const single = Math.fround(value as number);
  if (Number.isFinite(single) || !Number.isFinite(value)) return single;
  throw wrong(path, "within the range of an f32", json);
}

/** Of what `toJson` gave. Lists and objects stand for themselves, and all else is `{ $: … }`. */
export function readable(json: unknown): Json {
  if (Array.isArray(json)) return json[0] === "Array" ? json.slice(1).map(readable) : { $: json };
  if (!isPlainObject(json)) return json as Json;
  if (Object.hasOwn(json, "$")) return { $: json as Json };
  return Object.fromEntries(Object.entries(json).map(([key, part]) => [key, readable(part)]));
}

/** A copy of what `save` gave, from what `readable` made of it. */
export function savedAt(path: string, json: unknown, depth = 0): unknown {
  if (Object(json) !== json) return json;
  if (depth > MAX_DEPTH) throw wrong(path, `nested at most ${MAX_DEPTH} deep`, json);
  if (Array.isArray(json))
    return Array.from(json, (it, at) => savedAt(`${path}[${at}]`, it, depth + 1));
  if (!isDictionary(json)) throw wrong(path, "plain JSON", json);
  const entries = Object.entries(json);
  if (!Object.hasOwn(json, "$"))
    return Object.fromEntries(
      entries.map(([key, it]) => [key, savedAt(pathTo(path, key), it, depth + 1)]),
    );
  if (entries.length > 1) throw wrong(path, "an object with nothing beside its $", json);
  try {
    return fromJson(json.$, depth);
  } catch {
    throw wrong(`${path}.$`, 'a value that starts with its kind, such as ["Set", 1, 2]', json.$);
  }
}
