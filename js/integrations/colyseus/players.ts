import type { Client } from "@colyseus/core";
import type { Peer } from "../../net/replication/types.js";
import { isRecord, show } from "../../schema/errors/index.js";
import { line as colyseus } from "./core.js";
import type { Game } from "./game.js";
import type { SavedSeat } from "./hand-over-state.js";
import { bufferedBytes, expectClient, maxMessageBytes, noteAlive } from "./internals.js";
import { CLOSED_WITH_ERROR, PROTOCOL_VERSION, type ServerNotice } from "./protocol.js";
import { Seat } from "./seat.js";
import type { RoomSettings } from "./settings.js";

export interface PlayerHooks {
  joined(seat: Seat, options: unknown): unknown;
  rejoined(seat: Seat): unknown;
  left(seat: Seat): unknown;
  report(error: unknown): void;
}

/** Who has a seat in a room, and their comings and goings. */
export class Players {
  readonly seats = new Map<string, Seat>();
  /** The game's hooks that have not finished. */
  readonly busy = new Set<Promise<unknown>>();
  /** From the snapshot on, no hook runs: the next process hears who comes and goes. */
  isFrozen = false;
  #news: ((seat: Seat) => ServerNotice) | undefined;

  constructor(
    private readonly room: RoomSettings,
    private readonly game: Game,
    private readonly hooks: PlayerHooks,
  ) {}

  get all(): Seat[] {
    return [...this.seats.values()];
  }

  /** If the hook throws, Colyseus calls `leave`. */
  async join(client: Client, options: unknown): Promise<void> {
    const seat = new Seat(this.game.world, this.game.net.connect(), client);
    seat.attach(client);
    this.seats.set(seat.sessionId, seat);
    await this.#track(() => this.hooks.joined(seat, options));
  }

  async leave(client: Client, isConsented: boolean): Promise<void> {
    const seat = this.seats.get(client.sessionId);
    if (seat?.line?.client !== client) return;
    const { reconnectSeconds } = this.room;
    const { line } = seat;
    seat.line = undefined;
    if (isConsented || line.isDismissed || reconnectSeconds === 0) return this.#free(seat);
    const returning = this.room.allowReconnection(client, reconnectSeconds);
    // A room that is ending gives a promise that is rejected already.
    line.release = () => returning.reject?.(false);
    this.#await(seat, returning);
  }

  /** Drops the connection that has this token, if the server takes it to be alive. */
  displace(token: string): void {
    const line = this.all.find((it) => it.line?.client.reconnectionToken === token)?.line;
    if (line === undefined || this.room.reconnectSeconds === 0) return;
    line.isDisplaced = true;
    colyseus.displace(this.room, line.client);
  }

  restore(saved: readonly SavedSeat[]): void {
    const { world, net } = this.game;
    for (const it of saved) {
      // The room may come from a release that had an `interest`, or a `mask`.
      const radius = this.room.replication.interest === undefined ? 0 : it.radius;
      const mask = this.room.replication.mask === undefined ? 0 : it.mask;
      this.seats.set(it.sessionId, Seat.restored(world, net.connect(), { ...it, radius, mask }));
    }
  }

  /** Holds the restored seats for their clients. */
  expectAll(seconds: number): void {
    for (const seat of this.all) this.#await(seat, expectClient(this.room, seat.latest, seconds));
  }

  /** `notice` is whatever a client sent. */
  hear(client: Client, notice: unknown): void {
    const seat = this.seats.get(client.sessionId);
    if (seat?.line?.client !== client || !isRecord(notice)) return;
    const { line } = seat;
    if (notice.kind === "quiet") line.isQuiet = true;
    if (notice.kind === "beat") {
      noteAlive(client);
      // What waits will tell it as much, and one that never reads must not pile answers up.
      if (bufferedBytes(client) === 0) seat.tell({ kind: "beat" });
    }
    if (notice.kind !== "hello" || line.isListening) return;
    line.isListening = true;
    if (notice.version === PROTOCOL_VERSION) {
      seat.peer.resync();
      const { reconnectSeconds } = this.room;
      seat.tell({ kind: "welcome", reconnectSeconds, maxMessageBytes: maxMessageBytes(client) });
      if (this.#news !== undefined) seat.tell(this.#news(seat));
    } else {
      const versions = `version ${PROTOCOL_VERSION}, and the client ${show(notice.version)}`;
      const message = `the room speaks ${versions}: use one release of Colonnade on both sides`;
      seat.tell({ kind: "failed", code: "REPLICA_MISMATCH", message });
      client.leave(CLOSED_WITH_ERROR);
    }
  }

  /** Tells all who listen, and those who come to listen later. */
  announce(news: (seat: Seat) => ServerNotice): void {
    this.#news = news;
    for (const seat of this.all) seat.tell(news(seat));
  }

  sendPackets(maxBufferedBytes: number): void {
    const seats = new Map<Peer, Seat>();
    for (const seat of this.seats.values()) {
      seat.throttle(maxBufferedBytes);
      seats.set(seat.peer, seat);
    }
    if (seats.size === 0) return;
    this.game.net.encode((peer, bytes) => seats.get(peer)?.sendPacket(bytes));
  }

  async freeAll(): Promise<void> {
    await Promise.all(this.all.map((seat) => this.#free(seat)));
    await Promise.allSettled(this.busy);
  }

  #await(seat: Seat, returning: { then: Promise<Client>["then"] }): void {
    const back = (client: Client) => {
      seat.attach(client);
      if (!this.isFrozen) this.#track(() => this.hooks.rejoined(seat)).catch(this.hooks.report);
    };
    returning.then(back, () => this.#free(seat));
  }

  async #free(seat: Seat): Promise<void> {
    if (this.isFrozen || this.seats.get(seat.sessionId) !== seat) return;
    this.seats.delete(seat.sessionId);
    await this.#track(() => this.hooks.left(seat)).catch(this.hooks.report);
    seat.peer.close();
  }

  #track(hook: () => unknown): Promise<unknown> {
    const running = this.game.attend(hook).finally(() => this.busy.delete(running));
    this.busy.add(running);
    return running;
  }
}
