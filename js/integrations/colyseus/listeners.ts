import type { EcsError } from "../../schema/errors/index.js";
import { checkFunction, expected } from "../../schema/errors/index.js";

/** `"rejoining"` lasts from a drop or the start of a hand-over until the next full state. */
export type SessionStatus = "new" | "joining" | "playing" | "rejoining" | "closed";

/** What `session.on` tells of. */
export interface SessionEvents {
  /** Each new status. */
  status: (status: SessionStatus) => void;
  /** Something failed, and the session goes on. Without a listener it is logged. */
  error: (error: unknown) => void;
  /** There is no error if either side ended it on purpose. Without a listener an error is logged. */
  close: (code: number | undefined, error: EcsError | undefined) => void;
}

type Callback = (...given: never[]) => void;

/** Those who listen to a session. What one throws goes to those of `"error"`. */
export class Listeners {
  readonly #byEvent = new Map(
    ["status", "error", "close"].map((event) => [event, new Set<Callback>()]),
  );

  add(event: keyof SessionEvents, listener: Callback): () => void {
    const listeners = this.#byEvent.get(event);
    if (listeners === undefined) throw expected('on takes "status", "error" or "close"', event);
    checkFunction(listener, "a listener");
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  has(event: keyof SessionEvents): boolean {
    return this.#byEvent.get(event)?.size !== 0;
  }

  emit<Event extends keyof SessionEvents>(
    event: Event,
    ...given: Parameters<SessionEvents[Event]>
  ): void {
    const listeners = [...(this.#byEvent.get(event) ?? [])];
    if (event === "error" && listeners.length === 0) console.error(...given);
    for (const listener of listeners) this.guard(listener, given, event === "error");
  }

  guard(callback: Callback, given: unknown[], isLastResort = false): void {
    try {
      callback(...(given as never[]));
    } catch (thrown) {
      if (isLastResort) console.error(thrown);
      else this.emit("error", thrown);
    }
  }
}
