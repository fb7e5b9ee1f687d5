// What a server tells a predicting client in front of each packet, as `docs/reference/wire-format.md` describes.
import { checksum } from "../client/checksum.js";
import { CHECKSUM_BYTES, Input, REPORT, viewOf } from "../client/input.js";
import { putVarint } from "./message.js";

export const MAX_REPORT_BYTES = 32;

/** The message that came with the least time to spare. */
export interface Echo {
  /** The lowest 16 bits of its tick. */
  readonly stamp: number;
  /** How many ticks before the packet it arrived. */
  readonly age: number;
}

export interface Report {
  /** 0 for none. */
  readonly entity: number;
  /** The lowest 16 bits of the newest tick that it has an input for. */
  readonly received: number;
  readonly echo: Echo | undefined;
}

export function writeReport({ entity, received, echo }: Report): Uint8Array {
  const out = [REPORT, 0];
  for (const number of [entity, received & 0xffff, ...(echo ? [echo.stamp, echo.age] : [])])
    putVarint(out, number);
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
  const echo = input.left > 0 ? { stamp: input.varint(), age: input.varint() } : undefined;
  return { entity, received, echo };
}
