import { Replica } from "../../net/client/replica.js";
import type { Entity } from "../../schema/entity.js";
import { checkFunction, EcsError, expected, isEcsError } from "../../schema/errors/index.js";
import { Channel, hangUp } from "./channel.js";
import type { ColyseusClient, ColyseusRoom, Predict, SessionPrediction } from "./client-types.js";
import { Listeners, type SessionEvents, type SessionStatus } from "./listeners.js";
import { Outbox } from "./outbox.js";
import { BROKEN, CLOSED_WITH_ERROR, type ServerNotice, TOO_LONG } from "./protocol.js";
import { rejoin, type Way } from "./rejoin.js";

type MessageType = string | number;
type Handler = { type: MessageType; callback: (...given: never[]) => void; unbind?: () => void };

/** The close codes of a connection that broke, that a proxy gave up, or whose page went offline. */
const DROPPED = [1001, BROKEN, 1011, 1012, 1013, 1014, 4010];
/** Those of a WebSocket that could not make sense of a frame. */
const GARBLED = [1002, 1007];

/** Nothing for a code by which one side ends it on purpose. */
function errorOf(code: number): EcsError | undefined {
  const lost = (message: string) => new EcsError("CONNECTION_LOST", message);
  const closed = `the room closed the connection with ${code}`;
  if (DROPPED.includes(code))
    return lost(
      `the connection broke, with ${code}: give the room reconnectSeconds to let clients return`,
    );
  if (GARBLED.includes(code)) return lost(`${closed}, for a damaged frame`);
  if (code === TOO_LONG)
    return lost(
      `${closed}, for too long a message: send less at once, or raise the transport's maxPayload`,
    );
  if (code !== CLOSED_WITH_ERROR) return undefined;
  const causes =
    "as when its world is disposed or halted, for a message type that it has no handler for, if another connection takes the seat, or if it is no WorldRoom";
  return lost(`${closed}, ${causes}: see the server's log`);
}

/**
 * A player's stay in a `WorldRoom`. It feeds a replica or a prediction, and follows the room to
 * other processes.
 *
 * After a drop it tries to rejoin for the room's `reconnectSeconds`; messages and inputs that were
 * under way may be lost. Keep calling a prediction's `update` meanwhile. Inputs do not count
 * towards Colyseus's `maxMessagesPerSecond`.
 */
export class WorldSession<
  Predicted extends SessionPrediction | undefined = undefined,
  Client extends ColyseusClient = ColyseusClient,
> {
  /** The server's state, as it came. */
  readonly replica: Replica;
  /** What the function that it was given has made, to `update` in each frame and to draw from. */
  readonly prediction: Predicted;
  readonly #client: Client;
  readonly #outbox = new Outbox();
  readonly #handlers = new Set<Handler>();
  readonly #listeners = new Listeners();
  #status: SessionStatus = "new";
  #room: ColyseusRoom | undefined;
  #open: Channel | undefined;
  #entity: Entity | null = null;
  /** The room's, as last heard. A rejoin can drop before it is told again. */
  #reconnectSeconds = 0;
  /** Set once the open room has said that it moves. */
  #movingSeconds: number | undefined;
  #entering: { resolve(): void; reject(error: unknown): void } | undefined;

  /** Takes a `Replica`, or a function such as `(send) => new Prediction(world, NET, { send })`. */
  constructor(client: Client, target: Replica | Predict<Predicted>) {
    if (typeof client?.consumeSeatReservation !== "function")
      throw expected(
        "new WorldSession takes a Client of colyseus.js or @colyseus/sdk first",
        client,
      );
    // Inputs never wait, since each is for one tick.
    const made =
      typeof target === "function" ? target((it) => this.#open?.sendInput(it)) : undefined;
    const replica = made?.replica ?? target;
    if (!(replica instanceof Replica))
      throw expected(
        "new WorldSession takes a Replica, or a function that returns a Prediction",
        target,
      );
    this.#client = client;
    this.replica = replica;
    this.prediction = made as Predicted;
  }

  /** Where it stands. `on("status", fn)` tells of each change. */
  get status(): SessionStatus {
    return this.#status;
  }

  /** The Colyseus room. Each rejoin gives another. */
  get room(): Awaited<ReturnType<Client["reconnect"]>> | undefined {
    return this.#room as Awaited<ReturnType<Client["reconnect"]>> | undefined;
  }

  /** The entity of this player's peer. */
  get entity(): Entity | null {
    return this.#entity;
  }

  /** Takes what `joinOrCreate`, `reconnect` and the like give. Resolves once the replica has a state. */
  async enter(joining: ColyseusRoom | PromiseLike<ColyseusRoom>): Promise<void> {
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

  /** While the session is not playing, a copy waits until it is. One too long for the transport throws. */
  send(type: MessageType, message?: unknown): void {
    if (this.#isReady()) this.#open?.room.send(type, message);
    else this.#outbox.push("send", type, message);
  }

  /** As `send`, for bytes. */
  sendBytes(type: MessageType, bytes: Uint8Array): void {
    if (this.#isReady()) this.#open?.room.sendBytes(type, bytes);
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

  /** Returns the way to stop. */
  on<Event extends keyof SessionEvents>(event: Event, listener: SessionEvents[Event]): () => void {
    return this.#listeners.add(event, listener);
  }

  /** Gives up the seat. */
  leave(): void {
    this.#close(undefined);
  }

  #isReady(): boolean {
    if (this.#status === "playing") return this.#open?.isOpen === true;
    if (this.#status !== "closed") return false;
    const message = "the session has closed: check its status before sending";
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }

  #bind(room: ColyseusRoom): void {
    if (typeof room?.onMessage !== "function") throw expected("enter takes a Colyseus room", room);
    if (this.#status === "closed" || !room.connection.isOpen) {
      hangUp(room);
      this.#close(undefined, new EcsError("CONNECTION_LOST", "the room's connection has closed"));
      return;
    }
    this.#room = room;
    this.#movingSeconds = undefined;
    this.#open = new Channel(room, { packet: this.#apply, notice: this.#hear, lost: this.#lose });
    for (const handler of this.#handlers) this.#listen(handler);
  }

  #listen(handler: Handler): void {
    const guarded = (...given: unknown[]) => this.#listeners.guard(handler.callback, given);
    handler.unbind = this.#open?.room.onMessage(handler.type, guarded);
  }

  readonly #apply = (packet: Uint8Array): void => {
    try {
      (this.prediction ?? this.replica).apply(packet);
    } catch (thrown) {
      if (isEcsError(thrown) && thrown.code !== "OBSERVER_FAILED") this.#close(undefined, thrown);
      else this.#listeners.emit("error", thrown);
    }
    if (this.#status === "playing" || !this.#open || this.#movingSeconds !== undefined) return;
    this.#outbox.drainInto(this.#open.room, (error) => this.#listeners.emit("error", error));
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
      this.#open?.tell({ kind: "quiet" });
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
    else this.#close(code, errorOf(code));
  };

  async #rejoin(code: number | undefined, way: Way): Promise<void> {
    const old = this.#open as Channel;
    this.#open = undefined;
    old.leave();
    this.#setStatus("rejoining");
    try {
      this.#bind(await rejoin(this.#client, old.room, way, () => this.#status === "closed"));
    } catch (thrown) {
      this.#close(code, thrown as EcsError);
    }
  }

  #close(code: number | undefined, error?: EcsError): void {
    if (this.#status === "closed") return;
    this.#open?.leave();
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
