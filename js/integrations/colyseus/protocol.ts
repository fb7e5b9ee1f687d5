import type { Entity } from "../../schema/entity.js";
import type { EcsErrorCode } from "../../schema/errors/index.js";

export const PROTOCOL_VERSION = 2;

/** Colyseus message types. The first is short, since every packet and every input carries it. */
export const PACKET = "$c";
export const NOTICE = "$colonnade";

/** A longer packet goes in pieces, by which a slow client knows that its link lives. */
export const PIECE_BYTES = 16 * 1024;

/** Close codes: Colyseus's two, and the standard ones for a drop, a long message and a restart. */
export const CLOSED_ON_PURPOSE = 4000;
export const CLOSED_WITH_ERROR = 4002;
export const BROKEN = 1006;
export const TOO_LONG = 1009;
export const CLOSED_TO_MOVE = 1012;

/** Where a room runs, as a client needs it to connect. */
export interface Address {
  readonly name: string;
  readonly roomId: string;
  readonly processId: string;
  readonly publicAddress?: string;
}

export type ServerNotice =
  | { kind: "welcome"; reconnectSeconds: number; maxMessageBytes: number }
  | { kind: "beat" }
  /** The next packets are one, of this length. */
  | { kind: "pieces"; bytes: number }
  | { kind: "entity"; entity: Entity | null }
  /** The client answers `"quiet"`, and keeps its messages until it has rejoined. */
  | { kind: "moving"; seconds: number }
  | { kind: "moved"; room: Address; token: string; wasHeard: boolean }
  | { kind: "failed"; code: EcsErrorCode; message: string };

export type ClientNotice =
  /** It listens. It is sent nothing before. */
  | { kind: "hello"; version: number }
  /** Once a second. The room answers in kind. */
  | { kind: "beat" }
  | { kind: "quiet" };
