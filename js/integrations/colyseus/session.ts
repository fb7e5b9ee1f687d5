import type { Client, Room } from "colyseus.js";
import { Replica } from "../../net/client/replica.js";
import type { Entity } from "../../schema/entity.js";
import { checkFunction, EcsError, expected, isEcsError } from "../../schema/errors/index.js";
import { Listeners, type SessionEvents, type SessionStatus } from "./listeners.js";
import { Outbox } from "./outbox.js";
import {
  CLOSED_WITH_ERROR,
  type ClientNotice,
  NOTICE,
  PACKET,
  PROTOCOL_VERSION,
  type ServerNotice,
} from "./protocol.js";
import { hangUp, rejoin, type Way } from "./rejoin.js";

type MessageType = string | number;
type Handler = { type: MessageType; callback: (...given: never[]) => void; unbind?: () => void };

/** The close codes of a connection that broke, or that a proxy gave up. */
const DROPPED = [1001, 1006, 1011, 1012, 1013, 1014];

function lost(code: number): EcsError {
  const causes =
    "as when its world is disposed or halted, for a message type that it has no handler for, or if it is no WorldRoom";
  const message =
    code === CLOSED_WITH_ERROR
      ? `the room closed the connection with ${code}, ${causes}: see the server's log`
      : `the connection broke, with ${code}: give the room reconnectSeconds to let clients return`;
  return new EcsError("CONNECTION_LOST", message);
}

/** A player's stay in a `WorldRoom`. It feeds a replica, and follows the room to other processes. */
export class WorldSession {
  readonly replica: Replica;
  readonly #client: Client;
  readonly #outbox = new Outbox();
  readonly #handlers = new Set<Handler>();
  readonly #listeners = new Listeners();
  #status: SessionStatus = "new";
  #room: Room<unknown> | undefined;
  /** The room whose connection is open. Whatever an earlier one says is ignored. */
  #open: Room<unknown> | undefined;
  #entity: Entity | null = null;
  #reconnectSeconds = 0;
  /** Set once the open room has said that it moves. */
  #movingSeconds: number | undefined;
  #entering: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(client: Client, replica: Replica) {
    if (typeof client?.consumeSeatReservation !== "function")
      throw expected("new WorldSession takes a Client of colyseus.js first", client);
    if (!(replica instanceof Replica)) throw expected("new WorldSession takes a Replica", replica);
    this.#client = client;
    this.replica = replica;
  }

  get status(): SessionStatus {
    return this.#status;
  }

  /** Each rejoin gives another. */
  get room(): Room<unknown> | undefined {
    return this.#room;
  }

  /** The entity of this player's peer. */
  get entity(): Entity | null {
    return this.#entity;
  }

  /** Takes what `joinOrCreate`, `reconnect` and the like give. Resolves once the replica has a state. */
  async enter(joining: Room<unknown> | PromiseLike<Room<unknown>>): Promise<void> {
    if (this.#status !== "new")
      throw new EcsError("NOT_ALLOWED_NOW", "a session enters one room: make another for the next");
    await new Promise<void>((resolve, reject) => {
      this.#entering = { resolve, reject };
      this.#setStatus("joining");
      Promise.resolve(joining)
        .then((room) => this.#bind(room))
        .catch((refusal) => {
          reject(refusal);
          this.#close(undefined);
        });
    });
  }

  /** While the session is not playing, a copy waits until it is. */
  send(type: MessageType, message?: unknown): void {
    if (this.#isReady()) this.#open?.send(type, message);
    else this.#outbox.push("send", type, message);
  }

  sendBytes(type: MessageType, bytes: Uint8Array): void {
    if (this.#isReady()) this.#open?.sendBytes(type, bytes);
    else this.#outbox.push("sendBytes", type, bytes);
  }

  /** As on a Colyseus room, and kept through every rejoin. Returns the way to stop. */
  onMessage<T = unknown>(type: "*", callback: (type: MessageType, message: T) => void): () => void;
  onMessage<T = unknown>(type: MessageType, callback: (message: T) => void): () => void;
  onMessage(type: MessageType, callback: Handler["callback"]): () => void {
    checkFunction(callback, "a message's handler");
    const handler: Handler = { type, callback };
    this.#listen(handler);
    this.#handlers.add(handler);
    return () => {
      this.#handlers.delete(handler);
      handler.unbind?.();
    };
  }

  on<Event extends keyof SessionEvents>(event: Event, listener: SessionEvents[Event]): () => void {
    return this.#listeners.add(event, listener);
  }

  /** Gives up the seat. */
  leave(): void {
    this.#close(undefined);
  }

  #isReady(): boolean {
    if (this.#status === "playing") return this.#open?.connection.isOpen === true;
    if (this.#status !== "closed") return false;
    const message = "the session has closed: check its status before sending";
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }

  #bind(room: Room<unknown>): void {
    if (typeof room?.onMessage !== "function") throw expected("enter takes a Colyseus room", room);
    if (this.#status === "closed" || !room.connection.isOpen) {
      hangUp(room);
      this.#close(undefined, new EcsError("CONNECTION_LOST", "the room's connection has closed"));
      return;
    }
    this.#room = this.#open = room;
    this.#movingSeconds = undefined;
    const ifOpen =
      <T>(hear: (given: T) => void) =>
      (given: T) =>
        this.#open === room && hear(given);
    room.onMessage(PACKET, ifOpen(this.#apply));
    room.onMessage(NOTICE, ifOpen(this.#hear));
    room.onLeave(ifOpen(this.#lose));
    for (const handler of this.#handlers) this.#listen(handler);
    this.#tell({ kind: "hello", version: PROTOCOL_VERSION });
  }

  #listen(handler: Handler): void {
    const guarded = (...given: unknown[]) => this.#listeners.guard(handler.callback, given);
    handler.unbind = this.#open?.onMessage(handler.type, guarded);
  }

  #tell(notice: ClientNotice): void {
    this.#open?.send(NOTICE, notice);
  }

  readonly #apply = (packet: Uint8Array): void => {
    try {
      this.replica.apply(packet);
    } catch (thrown) {
      if (isEcsError(thrown) && thrown.code !== "OBSERVER_FAILED") this.#close(undefined, thrown);
      else this.#listeners.emit("error", thrown);
    }
    if (this.#status === "playing" || !this.#open || this.#movingSeconds !== undefined) return;
    this.#outbox.drainInto(this.#open, (error) => this.#listeners.emit("error", error));
    this.#entering?.resolve();
    this.#entering = undefined;
    this.#setStatus("playing");
  };

  readonly #hear = (notice: ServerNotice): void => {
    if (notice.kind === "welcome") this.#reconnectSeconds = notice.reconnectSeconds;
    else if (notice.kind === "entity") this.#entity = notice.entity;
    else if (notice.kind === "failed")
      this.#close(CLOSED_WITH_ERROR, new EcsError(notice.code, notice.message));
    else if (notice.kind === "moving") {
      this.#movingSeconds = notice.seconds;
      this.#tell({ kind: "quiet" });
      this.#setStatus("rejoining");
    } else if (notice.kind === "moved") {
      void this.#rejoin(undefined, { ...notice, seconds: this.#movingSeconds ?? 15 });
      if (notice.wasHeard) return;
      const message =
        "the room moved before it heard from this client: its last messages may be lost";
      this.#listeners.emit("error", new EcsError("HANDOVER_FAILED", message));
    }
  };

  readonly #lose = (code: number): void => {
    const seconds = Math.max(this.#movingSeconds ?? 0, this.#reconnectSeconds);
    if (DROPPED.includes(code) && seconds > 0) void this.#rejoin(code, { seconds });
    else if (!DROPPED.includes(code) && code !== CLOSED_WITH_ERROR) this.#close(code);
    else this.#close(code, lost(code));
  };

  async #rejoin(code: number | undefined, way: Way): Promise<void> {
    const old = this.#open as Room<unknown>;
    this.#open = undefined;
    hangUp(old);
    this.#setStatus("rejoining");
    try {
      this.#bind(await rejoin(this.#client, old, way, () => this.#status === "closed"));
    } catch (thrown) {
      this.#close(code, thrown as EcsError);
    }
  }

  #close(code: number | undefined, error?: EcsError): void {
    if (this.#status === "closed") return;
    if (this.#open !== undefined) hangUp(this.#open);
    const entering = this.#entering;
    this.#open = this.#entering = undefined;
    entering?.reject(error ?? new EcsError("CONNECTION_LOST", "it closed before its first state"));
    this.#setStatus("closed");
    const unsent = this.#outbox.abandon();
    if (unsent !== undefined) this.#listeners.emit("error", unsent);
    if (error && !entering && !this.#listeners.has("close")) console.error(error);
    this.#listeners.emit("close", code, error);
  }

  #setStatus(status: SessionStatus): void {
    if (status === this.#status) return;
    this.#status = status;
    this.#listeners.emit("status", status);
  }
}
