// What a server tells a predicting client in front of each packet, as `docs/reference/wire-format.md` describes.
import { EcsError } from "../../schema/errors/index.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import { checksum } from "../client/checksum.js";
import { CHECKSUM_BYTES, Input, REPORT, viewOf } from "../client/input.js";
import type { Controls } from "./controls.js";
import { putVarint } from "./message.js";

export const MAX_REPORT_BYTES = 32;
const HAS_TERMS = 0x10000;
const MICROSECONDS = 1e6;

/** The message that came with the least time to spare. */
export interface Echo {
  /** The lowest 16 bits of its tick. */
  readonly stamp: number;
  /** How many ticks before the packet it arrived. */
  readonly age: number;
}

/** What both sides must agree on, and no packet shows. */
export interface Terms {
  /** Of a tick. */
  readonly microseconds: number;
  /** A hash of the input's fields, in 14 bits. */
  readonly input: number;
}

export function termsOf({ info, presses }: Controls, dt: number): Terms {
  const fields = info.fields.map((it, at) => [it.name, typeTextOf(it.codec), presses.includes(at)]);
  const text = new TextEncoder().encode(fields.join());
  const input = checksum(viewOf(text), text.length) & 0x3fff;
  return { microseconds: Math.round(dt * MICROSECONDS), input };
}

export function checkTerms(served: Terms, controls: Controls, dt: number): void {
  const own = termsOf(controls, dt);
  const rateOf = (it: Terms) => Number((MICROSECONDS / it.microseconds).toPrecision(4));
  if (own.microseconds !== served.microseconds) {
    const message = `the server ticks ${rateOf(served)} times a second, and this world ${rateOf(own)}`;
    throw new EcsError("REPLICA_MISMATCH", `${message}: give both the same tickRate`);
  }
  if (own.input !== served.input) {
    const message = `the server's input has other fields or presses than ${controls.info.name} has here`;
    throw new EcsError("REPLICA_MISMATCH", `${message}: give both sides the same options`);
  }
}

export interface Report {
  /** 0 for none. */
  readonly entity: number;
  /** The lowest 16 bits of the newest tick that it has an input for. */
  readonly received: number;
  readonly echo: Echo | undefined;
  /** There until the first input has come. */
  readonly terms: Terms | undefined;
}

export function writeReport({ entity, received, echo, terms }: Report): Uint8Array {
  const out = [REPORT, 0];
  const numbers = [entity, (received & 0xffff) + (terms ? HAS_TERMS : 0)];
  if (terms) numbers.push(terms.microseconds, terms.input);
  if (echo) numbers.push(echo.stamp, echo.age);
  for (const number of numbers) putVarint(out, number);
  out[1] = out.push(0, 0, 0, 0);
  const [bytes, end] = [Uint8Array.from(out), out.length - CHECKSUM_BYTES];
  viewOf(bytes).setUint32(end, checksum(viewOf(bytes), end), true);
  return bytes;
}

export function readReport(packet: Uint8Array): Report | undefined {
  if (packet[0] !== REPORT) return undefined;
  const input = new Input(packet.subarray(0, packet[1]), REPORT);
  input.byte();
  const [entity, received] = [input.varint(), input.varint()];
  const terms =
    received & HAS_TERMS ? { microseconds: input.varint(), input: input.varint() } : undefined;
  const echo = input.left > 0 ? { stamp: input.varint(), age: input.varint() } : undefined;
  return { entity, received: received & 0xffff, echo, terms };
}
