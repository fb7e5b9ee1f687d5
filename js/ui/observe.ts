// Observers that last as long as a component does.
import { checkFunction } from "../schema/check.js";
import { findInfo } from "../schema/info.js";
import type { EventChannel } from "../schema/types.js";
import { type Source, unless, unlessDisposed } from "./source.js";

type Stop = () => void;
type Callback = (...parameters: unknown[]) => void;
type Options = { entity?: unknown; existing?: boolean };

const isChannel = (given: unknown) => findInfo(given)?.kind === "event";

/** Where the callback is among the arguments of `useOn` and `createOn`. */
export const callbackIndex = (event: unknown) => (event === "restore" || isChannel(event) ? 1 : 2);

function readEvents({ world, frames }: Source, channel: EventChannel, callback: Callback): Stop {
  const reader = world.reader(channel);
  const stop = frames.add(() => unlessDisposed(() => reader.each(callback)));
  return () => {
    stop();
    unlessDisposed(() => reader.dispose());
  };
}

/** Takes the arguments of `on`, or an event and a callback. An entity may be dead or `null`. */
export function observe(source: Source, given: readonly unknown[]): Stop {
  const [event, subject, , options] = given as [unknown, unknown, unknown, Options?];
  checkFunction(given[callbackIndex(event)], "an observer");
  if (isChannel(event)) return readEvents(source, event as EventChannel, subject as Callback);

  const { world } = source;
  const start = () => (world.on as (...given: unknown[]) => Stop)(...given);
  const isTied = event === "despawn" || "entity" in Object(options);
  if (!isTied) {
    const stop = start();
    return () => unlessDisposed(stop);
  }
  if (!(event === "despawn" ? subject : options?.entity)) return () => {};

  // A restore drops what is tied to an entity, and may bring a dead one back.
  let stop = unless("DEAD_ENTITY", start);
  const stopRestoring = world.on("restore", () => {
    stop?.();
    stop = unless("DEAD_ENTITY", start);
  });
  return () =>
    unlessDisposed(() => {
      stopRestoring();
      stop?.();
    });
}
