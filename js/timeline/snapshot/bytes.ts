import { addon, type Contents } from "../../host/addon.js";
import { allocate, copyAs } from "../../host/allocate.js";
import type { Bytes } from "../../schema/bytes.js";
import { EcsError, expected, isDetached } from "../../schema/errors/index.js";
import { typedArrayKind } from "../../schema/fields/codec.js";

export const NO_BYTES = new Uint8Array(0);
/** Node 20 makes no larger array. */
const MAX_BYTES = 2 ** 32 - 1;

const isBuffer = (value: unknown): value is ArrayBuffer =>
  Object.prototype.toString.call(value) === "[object ArrayBuffer]";

/** How the bytes begin that are easily mistaken for one another, and what to do with them. */
const KINDS = [
  { head: "CLNDSNAP", name: "a snapshot", remedy: "give them to world.restore" },
  { head: "CLNDCLOG", name: "a command log", remedy: "give them to replay" },
  { head: "\x1f\x8b", name: "compressed with gzip", remedy: "unpack them first" },
];

/** What a user gave as bytes. Those that another thread could change are copied. */
export function bytesOf(given: unknown, what: "a snapshot" | "a command log"): Uint8Array {
  const bytes = (
    isBuffer(given) && !isDetached(given) ? new Uint8Array(given) : given
  ) as Uint8Array;
  if (typedArrayKind(bytes) !== "Uint8Array")
    throw expected(`${what} must be the bytes of a Uint8Array or an ArrayBuffer`, given);
  const start = String.fromCharCode(...Array.from({ length: 8 }, (_, at) => bytes[at]));
  const kind = KINDS.find(({ head }) => start.startsWith(head));
  if (kind !== undefined && kind.name !== what) {
    const message = `these bytes are not ${what}, but ${kind.name}: ${kind.remedy}`;
    throw new EcsError("DAMAGED_DATA", message);
  }
  return isBuffer(bytes.buffer) ? bytes : copyAs(Uint8Array, bytes);
}

export function newBytes(length: number): Bytes {
  if (length > MAX_BYTES)
    throw new EcsError("MEMORY_LIMIT", `${length} bytes would pass the limit of ${MAX_BYTES}`);
  return allocate(Uint8Array, length);
}

/** `write` returns the length that it needs, and fills an array that has it. */
export function written(write: (out: Uint8Array) => number): Bytes {
  const out = newBytes(write(NO_BYTES));
  write(out);
  return out;
}

export function joined(parts: readonly Uint8Array[]): Uint8Array {
  const whole = newBytes(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

export function damaged(what: string, cause?: unknown): EcsError {
  return new EcsError("DAMAGED_DATA", `the snapshot is damaged: it has ${what}`, { cause });
}

/** A snapshot whose checksum is right. */
export interface Opened {
  readonly bytes: Uint8Array;
  readonly contents: Contents;
}

export function open(bytes: Uint8Array): Opened {
  return { bytes, contents: addon.snapshotContents(bytes) };
}
