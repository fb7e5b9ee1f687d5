import type { Client, ClientPrivate, Room, RoomException } from "@colyseus/core";
import type { Replicator } from "../../net/replication/replicator.js";
import { EcsError } from "../../schema/errors/index.js";
import type { World } from "../../world/world.js";
import type { ClientOf } from "./base.js";
import { core, line } from "./core.js";
import { inputIn, isGameMessage, isLockedByGame, isShuttingDown } from "./internals.js";
import { Lifecycle } from "./lifecycle.js";
import { CLOSED_ON_PURPOSE, CLOSED_WITH_ERROR, NOTICE } from "./protocol.js";
import { RoomSettings } from "./settings.js";
import { guardShutdowns } from "./shutdown.js";
import type { Player } from "./types.js";

guardShutdowns();

/** Colyseus's hooks that the room needs for itself, and what takes the place of each. */
const TAKEN: Record<string, string> = {
  onCreate: "createWorld and onStart",
  onJoin: "onPlayerJoin",
  onLeave: "onPlayerLeave",
  onDispose: "onClose",
  ...line.takenHooks,
};

/**
 * A Colyseus room that owns a world, steps it, replicates it, and outlives its process.
 *
 * Any hook may be `async`. Options come from clients, so check them. Leave `onUncaughtException`
 * alone; the message types `$c` and `$colonnade` are taken. A disposed or halted world ends its
 * room.
 *
 * In a hand-over it refuses newcomers, has its clients hold their messages, takes a snapshot with
 * the history, and offers that to the other processes, the emptiest first. Seats then wait 15
 * seconds, or a longer `reconnectSeconds`, and open only to their reconnection tokens: `onAuth`
 * does not run again. To end a room instead, override `onBeforeShutdown` and call `disconnect()`.
 */
export abstract class WorldRoom<UserData = unknown, AuthData = unknown> extends RoomSettings<
  UserData,
  AuthData
> {
  readonly #lifecycle: Lifecycle = new Lifecycle(this as unknown as RoomSettings, (code) =>
    super.disconnect(code),
  );
  #hasShutdownLock = false;

  constructor() {
    super();
    for (const hook of Object.keys(TAKEN)) {
      if (Reflect.get(this.constructor.prototype, hook) === Reflect.get(WorldRoom.prototype, hook))
        continue;
      const message = `${new.target.name} cannot have its own ${hook}: use ${TAKEN[hook]}`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    this.onMessage(NOTICE, (client, notice) => this.#lifecycle.players.hear(client, notice));
  }

  /** There once `createWorld` has returned. */
  get world(): World {
    return this.#lifecycle.game.world;
  }

  /** The world's replicator. */
  get net(): Replicator {
    return this.#lifecycle.game.net;
  }

  /** Oldest first, and also those who are away. */
  get players(): Player<UserData, AuthData>[] {
    return this.#lifecycle.players.all as Player<UserData, AuthData>[];
  }

  /** A paused room runs no ticks, and sends packets at its `patchRate`. */
  get paused(): boolean {
    return this.#lifecycle.isPaused;
  }

  set paused(paused: boolean) {
    this.#lifecycle.isPaused = paused;
  }

  /** Throws for a client that has no seat. */
  playerOf(client: ClientOf<UserData, AuthData>): Player<UserData, AuthData> {
    const seat = this.#lifecycle.players.seats.get(client?.sessionId);
    if (seat !== undefined) return seat as Player<UserData, AuthData>;
    throw new EcsError("INVALID_ARGUMENT", "playerOf takes a client that has a seat in this room");
  }

  /** Hands the room over. Override it to do something first, or to `disconnect` instead. */
  override onBeforeShutdown(): void {
    void this.#lifecycle.handOver();
  }

  /** @internal */
  override onCreate(options: Record<string, unknown>): Promise<void> {
    return this.#lifecycle.open(options);
  }

  /** @internal */
  override onJoin(client: Client, options: unknown): Promise<void> {
    return this.#lifecycle.join(client, options);
  }

  /** @internal 0.16 says whether it left on purpose, and 0.18 gives the close code. */
  override onLeave(client: Client, how?: boolean | number): Promise<void> {
    return this.#lifecycle.players.leave(client, how === true || how === CLOSED_ON_PURPOSE);
  }

  /** @internal A client can know of a drop long before the server does. */
  override checkReconnectionToken(token: string): string {
    this.#lifecycle.players.displace(token);
    return super.checkReconnectionToken(token);
  }

  /** @internal */
  override onDispose(): Promise<void> {
    return this.#lifecycle.close("ended");
  }

  /** @internal With this defined, Colyseus catches what handlers and timers throw. */
  override onUncaughtException({ cause }: RoomException<this>, hook: string): void {
    const isRefusal = hook === "onAuth" || hook === "onCreate" || cause instanceof core.ServerError;
    // Those go to the client that was refused.
    if (!isRefusal || hook === "onMessage") this.#lifecycle.report(cause);
  }

  /** @internal */
  override broadcastPatch(): boolean {
    this.#lifecycle.sendIfIdle();
    return super.broadcastPatch();
  }

  /** @internal */
  override disconnect(code?: number): Promise<unknown> {
    return this.#lifecycle.disconnect(code);
  }

  /** @internal Colyseus passes an argument when the room is full, and locks it to shut down. */
  override lock(...isAutomatic: []): Promise<void> {
    if (isAutomatic.length > 0) return super.lock(...isAutomatic);
    const isForShutdown = isShuttingDown() && !this.#hasShutdownLock;
    this.#hasShutdownLock ||= isForShutdown;
    this.#lifecycle.isLocked = !isForShutdown || isLockedByGame(this);
    // Nothing awaits that one, and it fails if Redis is down.
    return isForShutdown ? super.lock().catch(() => {}) : super.lock();
  }

  /** @internal */
  override unlock(...isAutomatic: []): Promise<void> {
    if (isAutomatic.length === 0) this.#lifecycle.isLocked = false;
    return super.unlock(...isAutomatic);
  }

  /** @internal An `onAuth` can choose the session's id, which must not displace a player. */
  protected override async _reserveSeat(...given: Parameters<Room["_reserveSeat"]>) {
    const [sessionId, , , , isReconnection] = given;
    if (!isReconnection && this.#lifecycle.players.seats.has(sessionId)) return false;
    return super._reserveSeat(...given);
  }

  /** @internal Colyseus lets some bad messages throw, which would shut the process down. */
  protected override _onMessage(client: Client & ClientPrivate, frame: Buffer): void {
    const { isFrozen, seats } = this.#lifecycle.players;
    try {
      const [seat, input] = [seats.get(client.sessionId), inputIn(frame)];
      // An input is for one tick, so one that misses the snapshot is as any that is late.
      if (input !== undefined) seat?.peer.receive(input);
      else if (seat !== undefined && isFrozen && isGameMessage(frame)) seat.unheard++;
      else super._onMessage(client, frame);
    } catch (thrown) {
      this.#lifecycle.report(thrown);
      client.leave(CLOSED_WITH_ERROR);
    }
  }
}
