import { deserialize } from "node:v8";
import type { Entity } from "../../schema/entity.js";
import { EcsError } from "../../schema/errors/index.js";
import { decode, encode } from "./values.js";

const VERSION = 2;
/** As base64, this still fits a string of V8 and a value of Redis. */
const MAX_MIB = 256;

export interface SavedSeat {
  readonly sessionId: string;
  readonly reconnectionToken: string;
  readonly auth: unknown;
  readonly userData: unknown;
  readonly entity: Entity | null;
  readonly radius: number;
  readonly margin?: number;
  readonly mask?: number;
  readonly maxBytes: number;
  readonly hasViews: boolean;
  readonly overrides: readonly (readonly [Entity, "show" | "hide"])[];
}

/** All of a room that goes to another process. */
export interface HandOverState {
  readonly name: string;
  readonly roomId: string;
  readonly options: object;
  readonly metadata: unknown;
  readonly maxClients: number;
  readonly autoDispose: boolean;
  readonly isPrivate: boolean;
  readonly isLocked: boolean;
  readonly isPaused: boolean;
  readonly seats: readonly SavedSeat[];
  readonly snapshot: Uint8Array;
}

/** Text, since Colyseus's presence holds nothing else: `2:`, the bytes in base64, `:` and the JSON. */
export function pack(handedOver: HandOverState): string {
  const { json, chunks } = encode(handedOver);
  const text = JSON.stringify(json);
  const bytes = chunks.reduce((sum, { length }) => sum + length, Buffer.byteLength(text));
  const size = Math.ceil(bytes / 2 ** 20);
  if (size <= MAX_MIB) return `${VERSION}:${Buffer.concat(chunks).toString("base64")}:${text}`;
  const message = `it takes ${size} MiB, and the limit is ${MAX_MIB}: keep a shorter history`;
  throw new EcsError("HANDOVER_FAILED", message);
}

function read(version: number, text: string): unknown {
  // What 0.1.0 writes. V8 reads it on the same Node or a later one.
  if (version === 1) return deserialize(Buffer.from(text, "base64"));
  const end = text.indexOf(":");
  return decode(JSON.parse(text.slice(end + 1)), Buffer.from(text.slice(0, end), "base64"));
}

export function unpack(text: string): HandOverState {
  const version = Number.parseInt(text, 10);
  if (version > VERSION) {
    const message = `the room comes in a format after version ${VERSION}: update Colonnade in this process`;
    throw new EcsError("NEWER_FORMAT", message);
  }
  try {
    return read(version, text.slice(text.indexOf(":") + 1)) as HandOverState;
  } catch (cause) {
    const message = `the room that was handed over cannot be read: ${(cause as Error).message}`;
    throw new EcsError("DAMAGED_DATA", message, { cause });
  }
}
