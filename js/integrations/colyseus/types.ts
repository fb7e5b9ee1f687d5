import type { Peer } from "../../net/replication/types.js";
import type { Entity } from "../../schema/entity.js";
import type { ClientOf } from "./base.js";

/** One who has joined a room. It outlasts a connection, and goes with the room to another process. */
export interface Player<UserData = unknown, AuthData = unknown> {
  /** Colyseus's id for it, which it keeps through drops and hand-overs. */
  readonly sessionId: string;
  /** `null` while it is away. */
  readonly client: ClientOf<UserData, AuthData> | null;
  /** What it may see. The room sets `paused`, and closes it. */
  readonly peer: Peer;
  /** That of its peer. Its client is told. */
  readonly entity: Entity | null;
  /** The `userData` of its client, also while it is away. */
  userData: UserData | undefined;
  /** What `onAuth` gave. */
  readonly auth: AuthData | undefined;
}

/** `"aborted"` is for a room that never opened in this process. */
export type CloseReason = "ended" | "moved" | "aborted";
