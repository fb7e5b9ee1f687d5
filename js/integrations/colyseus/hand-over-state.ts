import { deserialize, serialize } from "node:v8";
import type { Entity } from "../../schema/entity.js";
import { EcsError } from "../../schema/errors/index.js";

const VERSION = 1;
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

/** Text, since Colyseus's presence holds nothing else: the version, a colon, and a structured clone. */
export function pack(handedOver: HandOverState): string {
  const bytes = serialize(handedOver);
  const size = Math.ceil(bytes.length / 2 ** 20);
  if (size <= MAX_MIB) return `${VERSION}:${bytes.toString("base64")}`;
  const message = `it takes ${size} MiB, and the limit is ${MAX_MIB}: keep a shorter history`;
  throw new EcsError("HANDOVER_FAILED", message);
}

export function unpack(text: string): HandOverState {
  const start = `${VERSION}:`;
  if (text.startsWith(start)) return deserialize(Buffer.from(text.slice(start.length), "base64"));
  const message = `the room comes in a format after version ${VERSION}: update Colonnade in this process`;
  throw new EcsError("NEWER_FORMAT", message);
}
