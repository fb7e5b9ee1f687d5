// What a subclass of `WorldRoom` declares.

import type { ReplicatorOptions } from "../../net/replication/types.js";
import type { RestoreOptions } from "../../schema/api/timeline.js";
import { checkInteger, EcsError, expected, isRecord } from "../../schema/errors/index.js";
import type { World } from "../../world/world.js";
import { BaseRoom } from "./base.js";
import { core } from "./core.js";
import type { CloseReason, Player } from "./types.js";

const MAX_SECONDS = 86_400;

type Done = void | Promise<void>;

export abstract class RoomSettings<UserData = unknown, AuthData = unknown> extends BaseRoom<
  UserData,
  AuthData
> {
  /** What clients are sent, and with `input` and `predict` what they control. */
  abstract readonly replication: ReplicatorOptions;
  /** How often clients are sent the state. */
  ticksPerPacket = 1;
  /** A client is sent no packets while more than this waits in its socket. */
  maxBufferedBytes = 256 * 1024;
  /** How long the seat of a client that has dropped is kept. */
  reconnectSeconds = 0;
  /** How long it looks for another process at a shutdown. */
  handOverSeconds = 15;
  /** For a room that comes from a process with other definitions. */
  restoreOptions: RestoreOptions = {};

  #logged = { text: "", at: 0 };

  /** Runs in each process that the room comes to. Register definitions, add systems and handlers. */
  abstract createWorld(options: Record<string, unknown>): World | Promise<World>;
  /** Runs once in the life of a room, before its first tick. */
  onStart?(options: Record<string, unknown>): Done;
  /** Runs in place of `onStart` after a hand-over, with the world and the players restored. */
  onResume?(): Done;
  /** Runs once for each player. If it throws, the client is refused, and `onPlayerLeave` runs. */
  onPlayerJoin?(player: Player<UserData, AuthData>, options: Record<string, unknown>): Done;
  /** The player has a new client, after a hand-over or a drop. */
  onPlayerRejoin?(player: Player<UserData, AuthData>): Done;
  /** Runs once for each player, when its seat is given up. */
  onPlayerLeave?(player: Player<UserData, AuthData>): Done;
  /** The last chance to keep a room that no process took. There is no snapshot if taking it failed. */
  onHandOverFailed?(error: EcsError, snapshot: Uint8Array | undefined): Done;
  /** Runs in each process, just before the world is disposed. */
  onClose?(reason: CloseReason): Done;

  /** Hears of all that fails in the room, which goes on. It logs, and a repeat only once a second. */
  onError(error: unknown): void {
    const [text, at] = [String((error as Error | undefined)?.message), performance.now()];
    if (text === this.#logged.text && at - this.#logged.at < 1000) return;
    this.#logged = { text, at };
    core.logger.error(`room ${this.roomName} ${this.roomId}:`, error);
  }
}

/** Before `createWorld`. */
export function prepare(room: RoomSettings): void {
  if (typeof room.createWorld !== "function") {
    const message = `the room ${room.roomName} needs a createWorld() that returns a new World`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  // As a class field, like the other settings, it would hide the accessor and hold no tick.
  if (!Object.hasOwn(room, "paused")) return;
  const paused = Reflect.get(room, "paused");
  Reflect.deleteProperty(room, "paused");
  Reflect.set(room, "paused", paused);
}

/** After `createWorld`, which may set them. */
export function checkSettings(room: RoomSettings): void {
  if (!isRecord(room.replication)) {
    const rule = `the room ${room.roomName} needs a field such as replication = { components: [Position] }`;
    throw expected(rule, room.replication, "INVALID_DEFINITION");
  }
  checkInteger(room.ticksPerPacket, "ticksPerPacket", 1, 10_000);
  checkInteger(room.maxBufferedBytes, "maxBufferedBytes", 0, Number.MAX_SAFE_INTEGER);
  checkInteger(room.reconnectSeconds, "reconnectSeconds", 0, MAX_SECONDS);
  checkInteger(room.handOverSeconds, "handOverSeconds", 1, MAX_SECONDS);
}
