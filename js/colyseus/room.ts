import {
  type Client,
  type ClientPrivate,
  logger,
  matchMaker,
  Room,
  type RoomException,
  ServerError,
} from "@colyseus/core";
import type { Replicator } from "../replication/replicator.js";
import type { ReplicatorOptions } from "../replication/types.js";
import { EcsError } from "../schema/errors.js";
import type { RestoreOptions } from "../snapshot/types.js";
import type { World } from "../world/world.js";
import { Host } from "./host.js";
import { isGameMessage, isShuttingDown } from "./internals.js";
import { CLOSED_WITH_ERROR, NOTICE } from "./protocol.js";
import type { CloseReason, Player } from "./types.js";

type Done = void | Promise<void>;

/** Colyseus's hooks that the room needs for itself, and what takes the place of each. */
const TAKEN = {
  onCreate: "createWorld and onStart",
  onJoin: "onPlayerJoin",
  onLeave: "onPlayerLeave",
  onDispose: "onClose",
} as const;

/** A Colyseus room that owns a world, steps it, replicates it, and outlives its process. */
export abstract class WorldRoom<UserData = unknown, AuthData = unknown> extends Room<
  object,
  Record<string, unknown>,
  UserData,
  AuthData
> {
  /** What clients are sent. */
  abstract readonly replication: ReplicatorOptions;
  ticksPerPacket = 1;
  /** A client is sent no packets while more than this waits in its socket. */
  maxBufferedBytes = 256 * 1024;
  /** How long the seat of a client that has dropped is kept. */
  reconnectSeconds = 0;
  /** How long it looks for another process at a shutdown. */
  handOverSeconds = 15;
  /** For a room that comes from a process with other definitions. */
  restoreOptions: RestoreOptions = {};

  readonly #host: Host = new Host(this as unknown as WorldRoom, {
    disconnect: (code) => super.disconnect(code),
    seatSeconds: () => this.seatReservationTime,
    // Colyseus sends messages marked `afterNextPatch` only for a room that has a `state`.
    sent: () => this.state || this._dequeueAfterPatchMessages(),
  });
  #hasShutdownLock = false;
  #logged = { text: "", at: 0 };

  constructor() {
    super();
    for (const hook of Object.keys(TAKEN) as (keyof typeof TAKEN)[]) {
      if (new.target.prototype[hook] === WorldRoom.prototype[hook]) continue;
      const message = `${new.target.name} cannot have its own ${hook}: use ${TAKEN[hook]}`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    this.onMessage(NOTICE, (client, notice) => this.#host.players.hear(client, notice));
  }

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
    logger.error(`room ${this.roomName} ${this.roomId}:`, error);
  }

  get world(): World {
    return this.#host.game.world;
  }

  get net(): Replicator {
    return this.#host.game.net;
  }

  /** Oldest first, and also those who are away. */
  get players(): Player<UserData, AuthData>[] {
    return this.#host.players.all as Player<UserData, AuthData>[];
  }

  /** A paused room runs no ticks, and sends packets at its `patchRate`. */
  get paused(): boolean {
    return this.#host.isPaused;
  }

  set paused(paused: boolean) {
    this.#host.isPaused = paused;
  }

  playerOf(client: Client<UserData, AuthData>): Player<UserData, AuthData> {
    const seat = this.#host.players.seats.get(client?.sessionId);
    if (seat !== undefined) return seat as Player<UserData, AuthData>;
    throw new EcsError("INVALID_ARGUMENT", "playerOf takes a client that has a seat in this room");
  }

  /** Hands the room over. Override it to do something first, or to `disconnect` instead. */
  override onBeforeShutdown(): void {
    void this.#host.handOver();
  }

  /** @internal */
  override onCreate(options: Record<string, unknown>): Promise<void> {
    return this.#host.open(options, matchMaker.getHandler(this.roomName).options);
  }

  /** @internal */
  override onJoin(client: Client, options: unknown): Promise<void> {
    return this.#host.join(client, options);
  }

  /** @internal */
  override onLeave(client: Client, isConsented = false): Promise<void> {
    return this.#host.players.leave(client, isConsented);
  }

  /** @internal */
  override onDispose(): Promise<void> {
    return this.#host.close("ended");
  }

  /** @internal With this defined, Colyseus catches what handlers and timers throw. */
  override onUncaughtException({ cause }: RoomException<this>, hook: string): void {
    const isRefusal = hook === "onAuth" || hook === "onCreate" || cause instanceof ServerError;
    // Those go to the client that was refused.
    if (!isRefusal || hook === "onMessage") this.#host.report(cause);
  }

  /** @internal */
  override broadcastPatch(): boolean {
    this.#host.sendIfIdle();
    return super.broadcastPatch();
  }

  /** @internal */
  override disconnect(code?: number): Promise<unknown> {
    return this.#host.disconnect(code);
  }

  /** @internal Colyseus passes an argument when the room is full, and locks it to shut down. */
  override lock(...isAutomatic: []): Promise<void> {
    if (isAutomatic.length === 0) {
      if (isShuttingDown() && !this.#hasShutdownLock) this.#hasShutdownLock = true;
      else this.#host.isLocked = true;
    }
    return super.lock(...isAutomatic);
  }

  /** @internal */
  override unlock(...isAutomatic: []): Promise<void> {
    if (isAutomatic.length === 0) this.#host.isLocked = false;
    return super.unlock(...isAutomatic);
  }

  /** @internal An `onAuth` can choose the session's id, which must not displace a player. */
  protected override async _reserveSeat(...given: Parameters<Room["_reserveSeat"]>) {
    const [sessionId, , , , isReconnection] = given;
    if (!isReconnection && this.#host.players.seats.has(sessionId)) return false;
    return super._reserveSeat(...given);
  }

  /** @internal Colyseus lets some bad messages throw, which would shut the process down. */
  protected override _onMessage(client: Client & ClientPrivate, frame: Buffer): void {
    const { isFrozen, seats } = this.#host.players;
    try {
      const seat = isFrozen && isGameMessage(frame) ? seats.get(client.sessionId) : undefined;
      if (seat === undefined) super._onMessage(client, frame);
      else seat.unheard++;
    } catch (thrown) {
      this.#host.report(thrown);
      client.leave(CLOSED_WITH_ERROR);
    }
  }
}
