// The list of a server's definitions, by which a client checks its own and learns how to read them.

import { EcsError, show } from "../../schema/errors/index.js";
import { ARRAYS } from "../../schema/fields/codec.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import type { ComponentInfo, FieldInfo, Kind } from "../../schema/info.js";
import { checksum } from "./checksum.js";
import type { Definitions } from "./definitions.js";
import { WireField, type WireType, wireTypeOf } from "./fields.js";
import { damaged, type Input, viewOf } from "./input.js";

export const [MIN_STEP, MAX_STEP] = [1e-12, 1e12];
/** How many missing definitions a message names. */
const MAX_NAMED = 10;
const KINDS: readonly Kind[] = ["component", "tag", "relation", "singleton", "event", "tilemap"];
const SCALARS = ["f32", "f64", "i8", "i16", "i32", "u8", "u16", "u32", "bool"];
/** Beside a kind, and beside a scalar. */
const EXCLUSIVE = 8;
const [SCALAR, REFERENCE, FIXED, STEPPED] = [15, 16, 32, 64];
const [MAX_FIELDS, MAX_LENGTH, MAX_CELLS] = [256, 2 ** 16, 2 ** 28];

/** One of the server's definitions. */
export interface Listed {
  readonly kind: Kind;
  /** The replica's own, if it has one. */
  readonly info: ComponentInfo | undefined;
  readonly fields: readonly WireField[];
  /** For a tilemap: how many cells it has, and what is in those that are not sent. */
  readonly cells: number;
  readonly blank: number;
}

const encoder = new TextEncoder();

function signatureOf({ codec }: FieldInfo): number {
  const bytes = encoder.encode(typeTextOf(codec));
  return checksum(viewOf(bytes), bytes.length);
}

const tagOf = ({ kind, traits }: ComponentInfo) =>
  KINDS.indexOf(kind) | (traits.exclusive ? EXCLUSIVE : 0);

export function writeManifest(
  infos: readonly ComponentInfo[],
  steps: ReadonlyMap<number, number>,
): number[] {
  const out: number[] = [];
  const fixed = new Uint8Array(8);
  const varint = (value: number): void => {
    out.push(value < 0x80 ? value : (value & 0x7f) | 0x80);
    if (value >= 0x80) varint(value >>> 7);
  };
  const text = (name: string) => {
    varint(encoder.encode(name).length);
    out.push(...encoder.encode(name));
  };
  const double = (value: number) => {
    viewOf(fixed).setFloat64(0, value, true);
    out.push(...fixed);
  };
  varint(infos.length);
  for (const info of infos) {
    text(info.name);
    out.push(tagOf(info));
    varint(info.fields.length);
    for (const field of info.fields) {
      const { scalar, isReference, members, count, isFixed, textBytes } = wireTypeOf(field.codec);
      const step = steps.get(field.id);
      text(field.name);
      viewOf(fixed).setUint32(0, signatureOf(field), true);
      const flags = (isReference ? REFERENCE : 0) | (isFixed ? FIXED : 0) | (step ? STEPPED : 0);
      out.push(...fixed.subarray(0, 4), SCALARS.indexOf(scalar) | flags);
      for (const size of [members, count, textBytes]) varint(size);
      if (step) double(step);
    }
    if (info.kind !== "tilemap") continue;
    varint(info.fields[0].codec.cells);
    double(info.fields[0].initial as number);
  }
  return out;
}

function mismatch(name: string, what: string): EcsError {
  const message = `the server's ${name} ${what}: use the same definitions on both sides`;
  return new EcsError("REPLICA_MISMATCH", message);
}

function readField(input: Input, info: ComponentInfo | undefined): WireField {
  const [name, signature, code] = [input.text(input.varint()), input.u32(), input.byte()];
  const [members, count, textBytes] = [0, 1, 2].map(() => input.upTo(MAX_LENGTH, "a size"));
  const [scalar, isReference] = [SCALARS[code & SCALAR], (code & REFERENCE) !== 0];
  const isFixed = (code & FIXED) !== 0;
  const type: WireType = { scalar, isReference, members, count, isFixed, textBytes };
  const step = code & STEPPED ? input.f64() : 0;
  if (!Object.hasOwn(ARRAYS, scalar) || (code & STEPPED && !(step >= MIN_STEP && step <= MAX_STEP)))
    throw damaged(`describes a field ${show(name)} that cannot be`);
  const field = info?.fields.find((it) => it.name === name);
  const isSame = (it: FieldInfo) =>
    signature === signatureOf(it) && JSON.stringify(type) === JSON.stringify(wireTypeOf(it.codec));
  if (field !== undefined && !isSame(field))
    throw mismatch(field.path, "is of another type or size than this replica's");
  return new WireField(type, step, field);
}

function readListed(input: Input, info: ComponentInfo | undefined, isTolerant: boolean): Listed {
  const tag = input.byte();
  const kind = KINDS[tag & ~EXCLUSIVE];
  if (kind === undefined) throw damaged(`has ${tag} as a kind of definition`);
  if (info !== undefined && tag !== tagOf(info))
    throw mismatch(info.name, "is of another kind than this replica's");
  const length = input.upTo(MAX_FIELDS, "a count of fields");
  const fields = Array.from({ length }, () => readField(input, info));
  const isTilemap = kind === "tilemap";
  const [cells, blank] = isTilemap ? [input.upTo(MAX_CELLS, "a size"), input.f64()] : [0, 0];
  const shared = new Set(fields.flatMap(({ field }) => field ?? []));
  const hasOthers = shared.size !== length || length !== info?.fields.length;
  if (info !== undefined && hasOthers && (!isTolerant || isTilemap))
    throw mismatch(info.name, "has other fields than this replica's");
  if (isTilemap && (length !== 1 || cells !== (info?.fields[0].codec.cells ?? cells)))
    throw damaged("describes a tilemap that cannot be");
  return { kind, info, fields, cells, blank };
}

/** A replica that `isTolerant` passes over what only one side has. */
export function readManifest(input: Input, known: Definitions, isTolerant: boolean): Listed[] {
  const all = new Map<string, Listed>();
  for (let left = input.varint(); left > 0; left--) {
    const name = input.text(input.varint());
    if (all.has(name)) throw damaged(`lists ${show(name)} twice`);
    all.set(name, readListed(input, known.get(name), isTolerant));
  }
  const lacking = [...all.keys()].filter((name) => !known.has(name));
  if (lacking.length === 0 || isTolerant) return [...all.values()];
  const more = lacking.length > MAX_NAMED ? " and more" : "";
  const names = lacking.slice(0, MAX_NAMED).map(show).join(", ") + more;
  const remedy = 'give new Replica all that the server lists, or { unknown: "skip" }';
  const message = `the server replicates ${names}, which this replica lacks: ${remedy}`;
  throw new EcsError("REPLICA_MISMATCH", message);
}
