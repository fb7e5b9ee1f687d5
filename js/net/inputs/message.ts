// What a predicting client sends, as `docs/reference/wire-format.md` describes.
import type { Bytes } from "../../schema/bytes.js";
import { ARRAYS, type NumberArray } from "../../schema/fields/codec.js";
import type { Command, Controls } from "./controls.js";

const [KIND, KIND_MASK, HAS_ACK] = [0x84, 0xfe, 1];
const [HAS_CHANGES, HAS_MOMENT, REPEATS] = [0x80, 0x40, 0x3f];
/** The most inputs in a message, and how far ahead of the server one may be. */
export const WINDOW = 128;
export const MAX_MESSAGE_BYTES = 32 * 1024;
export const SHARE_STEPS = 256;
/** How long the last input stands in for missing ones. */
export const HOLD_SECONDS = 0.25;

/** What was on a screen: `share` of the way between the ticks of two packets. */
export interface Moment {
  readonly from: number;
  readonly to: number;
  readonly share: number;
}

export interface Entry {
  readonly command: Command;
  readonly moment: Moment | undefined;
}

/** Of packets, on an unreliable connection. */
export interface Receipt {
  /** The lowest byte of its number. */
  readonly stream: number;
  readonly newest: number;
  /** A bit for each of the eight packets before. */
  readonly earlier: number;
}

export interface Message {
  /** The tick of its last entry or, if it has none, any number. Only the lowest 16 bits travel. */
  readonly tick: number;
  /** For ticks in a row. */
  readonly entries: readonly Entry[];
  readonly receipt: Receipt | undefined;
}

export function putVarint(out: number[], value: number): void {
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) out.push((rest % 0x80) | 0x80);
  out.push(rest);
}

const cell = new Uint8Array(8);
const cells: Record<string, NumberArray> = Object.fromEntries(
  Object.entries(ARRAYS).map(([scalar, Kind]) => [scalar, new Kind(cell.buffer, 0, 1)]),
);

export function writeMessage(controls: Controls, { tick, entries, receipt }: Message): Bytes {
  const out = [KIND | (receipt ? HAS_ACK : 0), tick & 0xff, (tick >> 8) & 0xff];
  if (receipt) {
    out.push(receipt.stream, receipt.earlier);
    putVarint(out, receipt.newest);
  }
  let [last, head] = [controls.defaults, -1];
  entries.forEach(({ command, moment }, place) => {
    const changed = controls.info.fields.filter((_, at) => !Object.is(command[at], last[at]));
    last = command;
    if (head >= 0 && changed.length === 0 && !moment && (out[head] & REPEATS) < REPEATS) {
      out[head]++;
      return;
    }
    head = out.push((changed.length > 0 ? HAS_CHANGES : 0) | (moment ? HAS_MOMENT : 0)) - 1;
    if (changed.length > 0)
      putVarint(
        out,
        changed.reduce((all, it) => all | (1 << it.position), 0),
      );
    for (const { codec, position } of changed) {
      cells[codec.scalar][0] = command[position];
      out.push(...cell.subarray(0, codec.width));
    }
    if (!moment) return;
    putVarint(out, Math.max(0, tick - (entries.length - 1 - place) - moment.from));
    putVarint(out, moment.to - moment.from);
    out.push(moment.share * SHARE_STEPS);
  });
  return Uint8Array.from(out);
}

/** Reads strangers' bytes. Past their end it gives NaN. */
class Reader {
  at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  byte(): number {
    return this.at < this.bytes.length ? this.bytes[this.at++] : Number.NaN;
  }

  varint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 49; scale *= 0x80) {
      const byte = this.byte();
      value += (byte % 0x80) * scale;
      if (!(byte >= 0x80)) return value;
    }
    return Number.NaN;
  }

  number(scalar: string, width: number): number {
    if (this.at + width > this.bytes.length) return Number.NaN;
    for (let at = 0; at < width; at++) cell[at] = this.bytes[this.at++];
    return cells[scalar][0];
  }
}

function readCommand(controls: Controls, input: Reader, last: Command): Command | undefined {
  const [{ fields }, changed, command] = [controls.info, input.varint(), [...last]];
  if (!(changed < 2 ** fields.length)) return undefined;
  for (let at = 0; at < fields.length; at++) {
    if (((changed >> at) & 1) === 0) continue;
    const value = input.number(fields[at].codec.scalar, fields[at].codec.width);
    if (!Number.isFinite(value)) return undefined;
    command[at] = controls.clamp(at, value);
  }
  return command;
}

/** Its tick is taken to be the nearest to `near`. Nothing if any of it is amiss. */
export function readMessage(
  controls: Controls,
  bytes: Uint8Array,
  near: number,
): Message | undefined {
  const input = new Reader(bytes);
  const [kind, low, high] = [input.byte(), input.byte(), input.byte()];
  if ((kind & KIND_MASK) !== KIND || bytes.length < 3 || bytes.length > MAX_MESSAGE_BYTES)
    return undefined;
  const tick = near + (((low + 256 * high - near) << 16) >> 16);
  const receipt =
    kind & HAS_ACK
      ? { stream: input.byte(), earlier: input.byte(), newest: input.varint() }
      : undefined;
  if (Number.isNaN(receipt?.newest)) return undefined;
  const entries: {
    command: Command;
    moment: { from: number; to: number; share: number } | undefined;
  }[] = [];
  for (let command: Command | undefined = controls.defaults; input.at < bytes.length; ) {
    const head = input.byte();
    if (head & HAS_CHANGES) command = readCommand(controls, input, command);
    if (command === undefined || entries.length + (head & REPEATS) >= WINDOW) return undefined;
    // These count from the first entry's tick, until that is known.
    const from = head & HAS_MOMENT ? entries.length - input.varint() : 0;
    const moment =
      head & HAS_MOMENT
        ? { from, to: from + input.varint(), share: input.byte() / SHARE_STEPS }
        : undefined;
    if (moment && Number.isNaN(moment.to + moment.share)) return undefined;
    entries.push({ command, moment });
    for (let left = head & REPEATS; left > 0; left--) entries.push({ command, moment: undefined });
  }
  for (const { moment } of entries) {
    if (moment === undefined) continue;
    moment.from += tick + 1 - entries.length;
    moment.to += tick + 1 - entries.length;
  }
  return { tick, entries, receipt };
}
