import { EcsError } from "../../schema/errors/index.js";
import { hangUp } from "./channel.js";
import type { ColyseusClient, ColyseusRoom } from "./client-types.js";
import type { Address } from "./protocol.js";
import { countdown, LATE, sleep, within } from "./waiting.js";

const MAX_PAUSE_SECONDS = 2;
/** An attempt over a dead link neither fails nor succeeds, so the next starts beside it. */
const ATTEMPT_SECONDS = 3;

export interface Way {
  readonly seconds: number;
  /** Where the room has said that it went, and the secret of the seat there. */
  readonly room?: Address;
  readonly token?: string;
}

/** Goes straight to the room's new process, or else asks the matchmaker, until the time is up. */
export async function rejoin(
  client: ColyseusClient,
  { roomId, sessionId, reconnectionToken: old }: ColyseusRoom,
  { seconds, room, token }: Way,
  isCancelled: () => boolean,
): Promise<ColyseusRoom> {
  const left = countdown(seconds);
  // colyseus.js looks for the address in `room`, and @colyseus/sdk beside it.
  const reservation = { ...room, room, sessionId, reconnectionToken: token } as never;
  let arrive: (room: ColyseusRoom) => void;
  const arrival = new Promise<ColyseusRoom>((resolve) => {
    arrive = resolve;
  });
  let cause: unknown;
  for (let attempt = 0; left() > 0 && !isCancelled(); attempt++) {
    const joining =
      room !== undefined && attempt % 2 === 0
        ? client.consumeSeatReservation(reservation)
        : client.reconnect(token === undefined ? old : `${roomId}:${token}`);
    const pause = Math.min(0.1 * 2 ** attempt, MAX_PAUSE_SECONDS) * (0.5 + Math.random() / 2);
    const over = joining.then(
      (joined) => arrive(joined),
      (thrown) => {
        cause = thrown;
        return sleep(pause);
      },
    );
    const joined = await within(Math.min(left(), ATTEMPT_SECONDS), Promise.race([arrival, over]));
    if (joined !== LATE && joined !== undefined) return joined;
  }
  void arrival.then(hangUp);
  const message = `room ${roomId} could not be rejoined in ${seconds} s: join anew`;
  throw new EcsError("CONNECTION_LOST", message, { cause });
}
