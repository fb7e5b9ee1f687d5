import type { Client, Room, SeatReservation } from "colyseus.js";
import { EcsError } from "../../schema/errors/index.js";
import type { Address } from "./protocol.js";
import { countdown, LATE, sleep, within } from "./waiting.js";

const MAX_PAUSE_SECONDS = 2;

export interface Way {
  readonly seconds: number;
  /** Where the room has said that it went, and the secret of the seat there. */
  readonly room?: Address;
  readonly token?: string;
}

export function hangUp(room: Room<unknown>): void {
  if (room.connection.isOpen) void room.leave();
}

/** Goes straight to the room's new process, or else asks the matchmaker, until the time is up. */
export async function rejoin(
  client: Client,
  { roomId, sessionId, reconnectionToken: old }: Room<unknown>,
  { seconds, room, token }: Way,
  isCancelled: () => boolean,
): Promise<Room<unknown>> {
  const left = countdown(seconds);
  const reservation = { room, sessionId, reconnectionToken: token } as unknown as SeatReservation;
  let cause: unknown;
  for (let attempt = 0; left() > 0 && !isCancelled(); attempt++) {
    const joining =
      room !== undefined && attempt % 2 === 0
        ? client.consumeSeatReservation<unknown>(reservation)
        : client.reconnect<unknown>(token === undefined ? old : `${roomId}:${token}`);
    try {
      const joined = await within(left(), joining);
      if (joined !== LATE) return joined;
      joining.then(hangUp, () => {});
    } catch (thrown) {
      cause = thrown;
      const pause = Math.min(0.1 * 2 ** attempt, MAX_PAUSE_SECONDS) * (0.5 + Math.random() / 2);
      await sleep(Math.min(pause, Math.max(0, left())));
    }
  }
  const message = `room ${roomId} could not be rejoined in ${seconds} s: join anew`;
  throw new EcsError("CONNECTION_LOST", message, { cause });
}
