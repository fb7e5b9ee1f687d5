import type { Entity } from "../../schema/entity.js";
import type { EcsErrorCode } from "../../schema/errors/index.js";

export const PROTOCOL_VERSION = 1;

/** Colyseus message types. The first is short, since every packet carries it. */
export const PACKET = "$c";
export const NOTICE = "$colonnade";

/** Close codes: Colyseus's for an error, and the standard one for a restart. */
export const CLOSED_WITH_ERROR = 4002;
export const CLOSED_TO_MOVE = 1012;

/** Where a room runs, as `colyseus.js` needs it to connect. */
export interface Address {
  readonly name: string;
  readonly roomId: string;
  readonly processId: string;
  readonly publicAddress?: string;
}

export type ServerNotice =
  | { kind: "welcome"; reconnectSeconds: number }
  | { kind: "entity"; entity: Entity | null }
  /** The client answers `"quiet"`, and keeps its messages until it has rejoined. */
  | { kind: "moving"; seconds: number }
  | { kind: "moved"; room: Address; token: string; wasHeard: boolean }
  | { kind: "failed"; code: EcsErrorCode; message: string };

/** `"hello"` says that the client listens. It is sent nothing before. */
export type ClientNotice = { kind: "hello"; version: number } | { kind: "quiet" };
