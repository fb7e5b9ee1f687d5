// The list of a server's definitions, by which a client checks its own and learns their numbers.

import { isFloat } from "../../model/blend.js";
import { EcsError, show } from "../../schema/errors/index.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import { checksum } from "./checksum.js";
import type { Definitions } from "./definitions.js";
import { FieldReader } from "./fields.js";
import { damaged, type Input, viewOf } from "./input.js";

export const [MIN_STEP, MAX_STEP] = [1e-12, 1e12];
/** How many missing definitions a message names. */
const MAX_NAMED = 10;

export interface Listed {
  readonly info: ComponentInfo;
  readonly fields: readonly FieldReader[];
}

/** Each by its number on the wire. */
export interface Catalog {
  readonly parts: readonly Listed[];
  readonly events: readonly Listed[];
}

const encoder = new TextEncoder();

function signatureOf({ kind, traits, fields }: ComponentInfo): number {
  const types = fields.map(({ name, codec }) => [name, JSON.parse(typeTextOf(codec))]);
  const bytes = encoder.encode(JSON.stringify([kind, traits.exclusive === true, ...types]));
  return checksum(viewOf(bytes), bytes.length);
}

export function writeManifest(
  infos: readonly ComponentInfo[],
  steps: ReadonlyMap<FieldInfo, number>,
): number[] {
  const out: number[] = [];
  const fixed = new Uint8Array(8);
  const varint = (value: number): void => {
    out.push(value < 0x80 ? value : (value & 0x7f) | 0x80);
    if (value >= 0x80) varint(value >>> 7);
  };
  varint(infos.length);
  for (const info of infos) {
    const name = encoder.encode(info.name);
    varint(name.length);
    viewOf(fixed).setUint32(0, signatureOf(info), true);
    out.push(...name, ...fixed.subarray(0, 4));
    const quantised = info.fields.filter((field) => steps.has(field));
    varint(quantised.length);
    for (const field of quantised) {
      viewOf(fixed).setFloat64(0, steps.get(field) as number, true);
      out.push(info.fields.indexOf(field), ...fixed);
    }
  }
  return out;
}

function readListed(input: Input, info: ComponentInfo): Listed {
  const { name } = info;
  if (input.u32() !== signatureOf(info)) {
    const message = `the server's ${name} has other fields than this replica's, or is of another kind`;
    throw new EcsError("REPLICA_MISMATCH", `${message}: use the same definitions on both sides`);
  }
  const steps: number[] = [];
  for (let left = input.upTo(info.fields.length, "a count of steps"); left > 0; left--) {
    const [position, step] = [input.byte(), input.f64()];
    const codec = info.fields.at(position)?.codec;
    if (codec === undefined || !isFloat(codec) || !(step >= MIN_STEP && step <= MAX_STEP))
      throw damaged(`quantises what cannot be, in ${name}`);
    steps[position] = step;
  }
  const fields = info.fields.map(({ codec }, at) => new FieldReader(at, codec, steps[at] ?? 0));
  return { info, fields };
}

function skipListed(input: Input): void {
  input.u32();
  for (let left = input.varint(); left > 0; left--) {
    input.byte();
    input.f64();
  }
}

export function readManifest(input: Input, known: Definitions): Catalog {
  const all = new Map<ComponentInfo, Listed>();
  const lacking: string[] = [];
  for (let left = input.varint(); left > 0; left--) {
    const name = input.text(input.varint());
    const info = known.get(name);
    if (info === undefined) {
      lacking.push(name);
      skipListed(input);
    } else if (all.has(info)) throw damaged(`lists ${name} twice`);
    else all.set(info, readListed(input, info));
  }
  if (lacking.length > 0) {
    const more = lacking.length > MAX_NAMED ? " and more" : "";
    const names = lacking.slice(0, MAX_NAMED).map(show).join(", ") + more;
    const message = `the server replicates ${names}, which this replica lacks: give new Replica all that the server lists`;
    throw new EcsError("REPLICA_MISMATCH", message);
  }
  const those = (areEvents: boolean) =>
    [...all.values()].filter(({ info }) => (info.kind === "event") === areEvents);
  return { parts: those(false), events: those(true) };
}
