import { EcsError } from "../../schema/errors/index.js";
import type { ColyseusRoom } from "./client-types.js";
import {
  BROKEN,
  type ClientNotice,
  NOTICE,
  PACKET,
  PROTOCOL_VERSION,
  type ServerNotice,
} from "./protocol.js";

/** Seconds of silence after which the link counts as dead. One that cannot be replaced gets longer. */
const PATIENCE = { withRejoin: 5, without: 15 };

export interface ChannelListener {
  packet(bytes: Uint8Array): void;
  notice(notice: ServerNotice): void;
  lost(code: number): void;
}

export function hangUp(room: ColyseusRoom): void {
  if (room.connection.isOpen) void room.leave();
}

/** One connection of a session. It says nothing more once it has ended. */
export class Channel {
  #patience = PATIENCE.without;
  #hasEnded = false;
  /** Counted in beats, so that a page that was frozen first reads what has come meanwhile. */
  #silentSeconds = 0;
  #maxMessageBytes = 0;
  #pieces: { whole: Uint8Array; filled: number } | undefined;
  readonly #timer = setInterval(() => this.#beat(), 1000);

  constructor(
    readonly room: ColyseusRoom,
    private readonly listener: ChannelListener,
  ) {
    // That of @colyseus/sdk knows nothing of a room that has moved.
    if (room.reconnection !== undefined) room.reconnection.enabled = false;
    const heard =
      <T>(hear: (given: T) => void) =>
      (given: T) => {
        this.#silentSeconds = 0;
        if (!this.#hasEnded) hear.call(this, given);
      };
    room.onMessage(PACKET, heard(this.#hearBytes));
    room.onMessage(NOTICE, heard(this.#hearNotice));
    room.onLeave(heard(this.#lose));
    this.#limitMessages();
    this.tell({ kind: "hello", version: PROTOCOL_VERSION });
  }

  get isOpen(): boolean {
    return this.room.connection.isOpen;
  }

  tell(notice: ClientNotice): void {
    if (this.isOpen) this.room.send(NOTICE, notice);
  }

  sendInput(bytes: Uint8Array): void {
    if (this.isOpen) this.room.sendBytes(PACKET, bytes);
  }

  /** Tells the room that this client is not coming back to it. */
  leave(): void {
    if (!this.#hasEnded) hangUp(this.room);
    this.#end();
  }

  #end(): void {
    this.#hasEnded = true;
    clearInterval(this.#timer);
  }

  #lose(code: number): void {
    this.#end();
    this.listener.lost(code);
  }

  #beat(): void {
    if (++this.#silentSeconds <= this.#patience) {
      this.tell({ kind: "beat" });
      return;
    }
    this.#lose(BROKEN);
    // Not as one who leaves, in case the link comes back and the room hears of it.
    this.room.connection.close();
  }

  #hearNotice(notice: ServerNotice): void {
    if (notice.kind === "welcome") {
      if (notice.reconnectSeconds > 0) this.#patience = PATIENCE.withRejoin;
      this.#maxMessageBytes = notice.maxMessageBytes;
    } else if (notice.kind === "pieces")
      this.#pieces = { whole: new Uint8Array(notice.bytes), filled: 0 };
    this.listener.notice(notice);
  }

  #hearBytes(bytes: Uint8Array): void {
    const pieces = this.#pieces;
    if (pieces !== undefined) {
      pieces.whole.set(bytes, pieces.filled);
      pieces.filled += bytes.length;
      if (pieces.filled < pieces.whole.length) return;
      this.#pieces = undefined;
    }
    this.listener.packet(pieces?.whole ?? bytes);
  }

  /** Only here is the size of a message known. */
  #limitMessages(): void {
    const { connection } = this.room;
    const send = connection.send.bind(connection);
    connection.send = (frame) => {
      const [size, most] = [frame.byteLength, this.#maxMessageBytes];
      if (most === 0 || size <= most) return send(frame);
      const advice = "send less at once, or raise the maxPayload of the server's transport";
      const message = `the message takes ${size} bytes, and the room accepts ${most}: ${advice}`;
      throw new EcsError("INVALID_ARGUMENT", message);
    };
  }
}
