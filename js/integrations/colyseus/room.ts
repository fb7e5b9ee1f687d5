import {
  type Client,
  type ClientPrivate,
  matchMaker,
  type Room,
  type RoomException,
  ServerError,
} from "@colyseus/core";
import type { Replicator } from "../../net/replication/replicator.js";
import { EcsError } from "../../schema/errors/index.js";
import type { World } from "../../world/world.js";
import { isGameMessage, isShuttingDown } from "./internals.js";
import { Lifecycle } from "./lifecycle.js";
import { CLOSED_WITH_ERROR, NOTICE } from "./protocol.js";
import { RoomSettings } from "./settings.js";
import type { Player } from "./types.js";

/** Colyseus's hooks that the room needs for itself, and what takes the place of each. */
const TAKEN = {
  onCreate: "createWorld and onStart",
  onJoin: "onPlayerJoin",
  onLeave: "onPlayerLeave",
  onDispose: "onClose",
} as const;

/** A Colyseus room that owns a world, steps it, replicates it, and outlives its process. */
export abstract class WorldRoom<UserData = unknown, AuthData = unknown> extends RoomSettings<
  UserData,
  AuthData
> {
  readonly #lifecycle: Lifecycle = new Lifecycle(this as unknown as RoomSettings, {
    disconnect: (code) => super.disconnect(code),
    seatSeconds: () => this.seatReservationTime,
    // Colyseus sends messages marked `afterNextPatch` only for a room that has a `state`.
    sent: () => this.state || this._dequeueAfterPatchMessages(),
  });
  #hasShutdownLock = false;

  constructor() {
    super();
    for (const hook of Object.keys(TAKEN) as (keyof typeof TAKEN)[]) {
      if (new.target.prototype[hook] === WorldRoom.prototype[hook]) continue;
      const message = `${new.target.name} cannot have its own ${hook}: use ${TAKEN[hook]}`;
      throw new EcsError("INVALID_DEFINITION", message);
    }
    this.onMessage(NOTICE, (client, notice) => this.#lifecycle.players.hear(client, notice));
  }

  get world(): World {
    return this.#lifecycle.game.world;
  }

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

  playerOf(client: Client<UserData, AuthData>): Player<UserData, AuthData> {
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
    return this.#lifecycle.open(options, matchMaker.getHandler(this.roomName).options);
  }

  /** @internal */
  override onJoin(client: Client, options: unknown): Promise<void> {
    return this.#lifecycle.join(client, options);
  }

  /** @internal */
  override onLeave(client: Client, isConsented = false): Promise<void> {
    return this.#lifecycle.players.leave(client, isConsented);
  }

  /** @internal */
  override onDispose(): Promise<void> {
    return this.#lifecycle.close("ended");
  }

  /** @internal With this defined, Colyseus catches what handlers and timers throw. */
  override onUncaughtException({ cause }: RoomException<this>, hook: string): void {
    const isRefusal = hook === "onAuth" || hook === "onCreate" || cause instanceof ServerError;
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
    if (isAutomatic.length === 0) {
      if (isShuttingDown() && !this.#hasShutdownLock) this.#hasShutdownLock = true;
      else this.#lifecycle.isLocked = true;
    }
    return super.lock(...isAutomatic);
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
      const seat = isFrozen && isGameMessage(frame) ? seats.get(client.sessionId) : undefined;
      if (seat === undefined) super._onMessage(client, frame);
      else seat.unheard++;
    } catch (thrown) {
      this.#lifecycle.report(thrown);
      client.leave(CLOSED_WITH_ERROR);
    }
  }
}
