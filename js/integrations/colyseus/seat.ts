import type { Client } from "@colyseus/core";
import type { Peer } from "../../net/replication/types.js";
import { type Entity, indexOf } from "../../schema/entity.js";
import type { World } from "../../world/world.js";
import type { SavedSeat } from "./hand-over-state.js";
import { bufferedBytes } from "./internals.js";
import { NOTICE, PACKET, PIECE_BYTES, type ServerNotice } from "./protocol.js";
import type { Player } from "./types.js";

/** One connection of a player. */
interface Connection {
  readonly client: Client;
  isListening?: boolean;
  isQuiet?: boolean;
  /** Whether the server has asked it to leave. */
  isDismissed?: boolean;
  /** Whether its client has come back by another. */
  isDisplaced?: boolean;
  /** Ends the wait for its client's return. */
  release?: () => void;
  /** What it was last told its entity is. */
  entity?: Entity | null;
}

export class Seat implements Player {
  /** Messages that came after the room's snapshot was taken. */
  unheard = 0;
  line: Connection | undefined;
  /** The present client or else the last, which may stand for one in another process. */
  latest: Client;
  readonly #world: World;
  /** By index, so that those of the dead do not pile up. */
  readonly #overrides = new Map<number, readonly [Entity, "show" | "hide"]>();

  constructor(
    world: World,
    readonly peer: Peer,
    client: Client,
  ) {
    this.#world = world;
    this.latest = client;
    // A peer does not list its overrides, and a `hide` that a hand-over forgot would be a leak.
    for (const call of ["show", "hide", "reset"] as const) {
      const original = peer[call].bind(peer);
      peer[call] = (entity) => {
        original(entity);
        if (peer.closed || !world.isAlive(entity)) return;
        if (call === "reset") this.#overrides.delete(indexOf(entity));
        else this.#overrides.set(indexOf(entity), [entity, call]);
      };
    }
  }

  static restored(world: World, peer: Peer, saved: SavedSeat): Seat {
    const { sessionId, reconnectionToken, auth, userData, entity, radius, margin, mask, maxBytes } =
      saved;
    const seat = new Seat(world, peer, { sessionId, reconnectionToken, auth, userData } as Client);
    peer.update({ entity, radius, margin, mask, maxBytes });
    for (const [other, call] of saved.overrides) peer[call](other);
    return seat;
  }

  get sessionId(): string {
    return this.latest.sessionId;
  }

  get client(): Client | null {
    return this.line?.client ?? null;
  }

  get entity(): Entity | null {
    return this.peer.entity;
  }

  get auth(): unknown {
    return this.latest.auth;
  }

  get userData(): unknown {
    return this.latest.userData;
  }

  set userData(userData: unknown) {
    this.latest.userData = userData;
  }

  /** Whether more messages may be on their way from it. */
  get isTalking(): boolean {
    return this.line !== undefined && !this.line.isQuiet;
  }

  attach(client: Client): void {
    const [line, leave]: [Connection, Client["leave"]] = [{ client }, client.leave.bind(client)];
    // Colyseus's `onLeave` does not tell one who was thrown out from one who dropped.
    client.leave = (...given) => {
      line.isDismissed = true;
      // For `kickClient` and a limit on messages, it comes first.
      if (!line.isDisplaced) line.release?.();
      leave(...given);
    };
    this.line = line;
    this.latest = client;
  }

  tell(notice: ServerNotice): void {
    if (this.line?.isListening) this.line.client.send(NOTICE, notice);
  }

  throttle(maxBufferedBytes: number): void {
    const { line } = this;
    this.peer.paused = !line?.isListening || bufferedBytes(line.client) > maxBufferedBytes;
  }

  sendPacket(bytes: Uint8Array): void {
    const { line, entity } = this;
    if (line === undefined) return;
    if (line.entity !== entity) this.tell({ kind: "entity", entity });
    line.entity = entity;
    if (bytes.length > PIECE_BYTES) this.tell({ kind: "pieces", bytes: bytes.length });
    for (let at = 0; at < bytes.length; at += PIECE_BYTES)
      line.client.sendBytes(PACKET, bytes.subarray(at, at + PIECE_BYTES));
  }

  save(): SavedSeat {
    const { sessionId, reconnectionToken, auth, userData } = this.latest;
    const { entity, radius, margin, mask, maxBytes, views } = this.peer;
    return {
      sessionId,
      reconnectionToken,
      auth,
      userData,
      entity: entity !== null && this.#world.isAlive(entity) ? entity : null,
      radius,
      margin,
      mask,
      maxBytes,
      hasViews: views.length > 0,
      overrides: [...this.#overrides.values()],
    };
  }
}
