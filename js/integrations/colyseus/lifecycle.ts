import type { Client } from "@colyseus/core";
import { EcsError, expected } from "../../schema/errors/index.js";
import { World } from "../../world/world.js";
import { core, line } from "./core.js";
import { claim, collect, TICKET } from "./courier.js";
import { Departure } from "./departure.js";
import { Game } from "./game.js";
import type { HandOverState } from "./hand-over-state.js";
import { defaultsOf, discard, isShuttingDown } from "./internals.js";
import { Players } from "./players.js";
import { CLOSED_TO_MOVE, CLOSED_WITH_ERROR } from "./protocol.js";
import { checkSettings, prepare, type RoomSettings } from "./settings.js";
import type { CloseReason } from "./types.js";

type Options = Record<string, unknown>;

const { ErrorCode, ServerError } = core;

const tooEarly = () =>
  new EcsError("NOT_ALLOWED_NOW", "the room has no world until createWorld returns: use onStart");

/** The life of a room in one process. */
export class Lifecycle {
  /** By the game, and not because the room is full or shutting down. */
  isLocked = false;
  #isPaused = false;
  #isOpen = false;
  #isEnding = false;
  #world: World | undefined;
  #game: Game | undefined;
  #players: Players | undefined;
  #options: Options = {};
  #sentTick = 0;
  #leaving: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly room: RoomSettings,
    /** Colyseus's own, which the room overrides. */
    private readonly disconnectClients: (code?: number) => Promise<unknown>,
  ) {}

  get game(): Game {
    if (this.#game === undefined) throw tooEarly();
    return this.#game;
  }

  get players(): Players {
    if (this.#players === undefined) throw tooEarly();
    return this.#players;
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  set isPaused(isPaused: boolean) {
    if (typeof isPaused !== "boolean") throw expected("paused must be a boolean", isPaused);
    this.#isPaused = isPaused;
    if (!this.#isLive) return;
    if (isPaused) this.game.world.stop();
    else this.game.run();
  }

  readonly report = (error: unknown): void => {
    const last = (thrown: unknown) => core.logger.error("onError threw", thrown, "about", error);
    (async () => this.room.onError(error))().catch(last);
  };

  async open({ [TICKET]: ticket, ...given }: Options): Promise<void> {
    const { room } = this;
    try {
      // Each process has these for itself.
      const defaults = defaultsOf(room) ?? {};
      prepare(room);
      const handedOver = ticket === undefined ? undefined : await collect(ticket, room.roomName);
      const options = { ...handedOver?.options, ...given };
      this.#options = Object.fromEntries(
        Object.entries(options).filter(([key]) => !Object.hasOwn(defaults, key)),
      );
      if (handedOver !== undefined) room.roomId = handedOver.roomId;
      this.#adopt(await room.createWorld(options));
      if (handedOver === undefined) await this.game.attend(() => room.onStart?.(options));
      else await this.#resume(handedOver, ticket as string);
      // A shutdown that has begun would never reach this room.
      if (isShuttingDown() || this.#isEnding)
        throw new EcsError("NOT_ALLOWED_NOW", "the room or its process closed as it was opening");
      if (handedOver !== undefined) this.#expectPlayers();
      this.#isOpen = true;
      this.game.world.stop();
      this.isPaused = this.#isPaused;
    } catch (thrown) {
      await this.close("aborted");
      discard(room);
      throw line.refusal(thrown);
    }
  }

  async join(client: Client, options: unknown): Promise<void> {
    if (this.#leaving || this.#isEnding)
      throw new ServerError(ErrorCode.MATCHMAKE_EXPIRED, "the room is moving or over: join again");
    try {
      await this.players.join(client, options);
    } catch (thrown) {
      if (thrown instanceof ServerError) throw thrown;
      this.report(thrown);
      const message = String((thrown as Error | undefined)?.message ?? thrown);
      throw new ServerError(ErrorCode.APPLICATION_ERROR, message);
    }
  }

  sendIfIdle(): void {
    if (this.#isLive && !this.game.world.isRunning) this.#send(this.room.maxBufferedBytes);
  }

  /** Once the room has frozen, its hand-over decides how it ends. */
  disconnect(code?: number): Promise<unknown> {
    if (this.#leaving && this.players.isFrozen) return this.#leaving;
    this.#isEnding ||= this.#isOpen;
    return this.disconnectClients(code);
  }

  handOver(): Promise<void> {
    this.#leaving ??= this.#leave().catch(this.report);
    return this.#leaving;
  }

  close(reason: CloseReason): Promise<void> {
    this.#isEnding = true;
    this.#closing ??= Promise.resolve().then(() => this.#close(reason));
    return this.#closing;
  }

  get #isLive(): boolean {
    return this.#isOpen && !this.players.isFrozen && !this.#isEnding;
  }

  #adopt(world: World): void {
    const { room, report } = this;
    if (!(world instanceof World)) throw expected("createWorld must return a world", world);
    if (world.hasPlugin("colonnade:room"))
      throw new EcsError("INVALID_ARGUMENT", "createWorld must return a new world for each room");
    this.#world = world;
    world.stop();
    checkSettings(room);
    this.#game = new Game(world, room.replication, {
      report,
      stepped: () => {
        const isDue = Math.abs(world.tick - this.#sentTick) >= room.ticksPerPacket;
        if (isDue && this.#isLive) this.#send(room.maxBufferedBytes);
      },
      ended: () => {
        if (this.#isLive) void room.disconnect(CLOSED_WITH_ERROR);
      },
    });
    this.#players = new Players(room, this.#game, {
      report,
      joined: (seat, options) => room.onPlayerJoin?.(seat, options as Options),
      rejoined: (seat) => room.onPlayerRejoin?.(seat),
      left: (seat) => room.onPlayerLeave?.(seat),
    });
  }

  #send(maxBufferedBytes: number): void {
    try {
      this.#sentTick = this.game.world.tick;
      this.game.checkDefinitions();
      this.players.sendPackets(maxBufferedBytes);
      if (!this.room.state) line.sendAfterPatch(this.room);
    } catch (thrown) {
      this.report(thrown);
    }
  }

  async #resume(handedOver: HandOverState, ticket: string): Promise<void> {
    const { room, players } = this;
    this.game.world.restore(handedOver.snapshot, room.restoreOptions);
    players.restore(handedOver.seats);
    const { roomId, maxClients, autoDispose, metadata, isPrivate } = handedOver;
    Object.assign(room, { roomId, maxClients, autoDispose });
    Object.assign(line.listingOf(room), { metadata, private: isPrivate });
    this.#isPaused = handedOver.isPaused;
    line.unsaved(room, () => void (handedOver.isLocked ? room.lock() : room.unlock()), core);
    await this.game.attend(() => room.onResume?.());
    if (
      handedOver.seats.some((it) => it.hasViews && !players.seats.get(it.sessionId)?.peer.views[0])
    ) {
      const message = `room ${roomId} moved without its players' views: give them anew in onResume`;
      this.report(new EcsError("HANDOVER_FAILED", message));
    }
    if (await claim(ticket)) return;
    throw new EcsError("HANDOVER_FAILED", "the offer of this room has been taken back");
  }

  #expectPlayers(): void {
    const seconds = Math.max(line.seatSeconds(this.room), this.room.reconnectSeconds);
    line.unsaved(this.room, () => this.players.expectAll(seconds), core);
  }

  async #leave(): Promise<void> {
    const { room, game, players, report } = this;
    const { autoDispose } = room;
    const departure = new Departure(room, game, players, room.handOverSeconds, report);
    await departure.quieten();
    if (this.#isEnding) return;
    room.autoDispose = false;
    let reason: CloseReason = "moved";
    try {
      const isPaused = !game.world.isRunning;
      await departure.freeze();
      this.#send(Infinity);
      const { roomName: name, roomId, metadata, maxClients } = room;
      const listed = { metadata, isPrivate: line.listingOf(room).private, isLocked: this.isLocked };
      const options = this.#options;
      await departure.move({ name, roomId, options, maxClients, autoDispose, isPaused, ...listed });
    } catch (thrown) {
      reason = "ended";
      const error = departure.fail(thrown);
      report(error);
      await this.#guard(() => room.onHandOverFailed?.(error, departure.snapshot));
    }
    await departure.seeOff();
    // Before Colyseus hears of it: that exits once any one room has gone and none is still open.
    await this.close(reason);
    await this.disconnectClients(reason === "moved" ? CLOSED_TO_MOVE : CLOSED_WITH_ERROR);
  }

  async #close(reason: CloseReason): Promise<void> {
    const [world, players] = [this.#world, this.#players];
    world?.stop();
    if (players !== undefined) {
      players.isFrozen = reason !== "ended";
      await players.freeAll();
      await this.#guard(() => this.game.attend(() => this.room.onClose?.(reason)));
    }
    await this.#guard(() => world?.dispose());
  }

  async #guard(hook: () => unknown): Promise<void> {
    await (async () => hook())().catch(this.report);
  }
}
