import { EcsError } from "../../schema/errors/index.js";
import type { ColyseusRoom } from "./client-types.js";

const MAX_MESSAGES = 10_000;

type Call = "send" | "sendBytes";

/** The messages that wait for a session to have a room that listens. */
export class Outbox {
  readonly #waiting: [Call, string | number, unknown][] = [];

  push(call: Call, type: string | number, message: unknown): void {
    if (this.#waiting.length === MAX_MESSAGES) {
      const advice = 'send less while the status is not "playing"';
      throw new EcsError("QUEUE_FULL", `${MAX_MESSAGES} messages wait for the room: ${advice}`);
    }
    // A game tends to fill one object anew for each frame.
    this.#waiting.push([call, type, structuredClone(message)]);
  }

  drainInto(room: ColyseusRoom, report: (error: unknown) => void): void {
    for (const [call, type, message] of this.#waiting.splice(0)) {
      try {
        room[call](type, message as Uint8Array);
      } catch (thrown) {
        report(thrown);
      }
    }
  }

  /** Returns what to report, if any were waiting. */
  abandon(): EcsError | undefined {
    const { length } = this.#waiting.splice(0);
    if (length === 0) return undefined;
    return new EcsError("CONNECTION_LOST", `the session closed with ${length} message(s) unsent`);
  }
}
