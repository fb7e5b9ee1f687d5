// Observers that last as long as a component does.

import type { Entity } from "../../schema/entity.js";
import { checkFunction } from "../../schema/errors/index.js";
import { findInfo, Packed } from "../../schema/info.js";
import type { EventChannel } from "../../schema/types.js";
import type { MaybeEntity } from "./hold.js";
import { Hold, type Scope } from "./hold.js";
import { type Source, unless, unlessDisposed } from "./source.js";

type Stop = () => void;
type Callback = (...parameters: unknown[]) => void;
type Options = { entity?: unknown; existing?: boolean };

const isChannel = (given: unknown) => findInfo(given)?.kind === "event";

/** Where the callback is among the arguments of `useOn` and `createOn`. */
export const callbackIndex = (event: unknown) => (event === "restore" || isChannel(event) ? 1 : 2);

/** The entity that those arguments tie the observer to, and the target of their pair. */
export function handlesOf([event, subject, , options]: readonly unknown[]): MaybeEntity[] {
  const tied = event === "despawn" ? subject : (options as Options | undefined)?.entity;
  return [tied, subject instanceof Packed ? subject.pair?.target : undefined] as MaybeEntity[];
}

function readEvents({ world, poller }: Source, channel: EventChannel, callback: Callback): Stop {
  const reader = world.reader(channel);
  const stop = poller.add(() => unlessDisposed(() => reader.each(callback)));
  return () => {
    stop();
    unlessDisposed(() => reader.dispose());
  };
}

/** Takes the arguments of `on`, or an event and a callback. An entity may be dead or `null`. */
export function observe(source: Source, given: readonly unknown[], scope?: Scope): Stop {
  const [event, subject, , options] = given as [unknown, unknown, unknown, Options?];
  checkFunction(given[callbackIndex(event)], "an observer");
  if (isChannel(event)) return readEvents(source, event as EventChannel, subject as Callback);

  const { world } = source;
  const start = (call: readonly unknown[]) => (world.on as (...call: unknown[]) => Stop)(...call);
  const isTied = event === "despawn" || "entity" in Object(options);
  const [tied, target] = handlesOf(given);
  if (isTied && !tied) return () => {};
  const handles = [tied, target].filter(Boolean) as Entity[];
  if (handles.length === 0) {
    const stop = start(given);
    return () => unlessDisposed(stop);
  }

  const holds: Hold[] = [];
  // An earlier observer of "restore" can set this one off before its holds have heard.
  const isLost = () => holds.some((hold) => hold.isLost);
  const guarded = given.with(2, (...parameters: unknown[]) => {
    if (!isLost()) (given[2] as Callback)(...parameters);
  });
  let stop = unless("DEAD_ENTITY", () => start(guarded));
  // A restore may drop what is tied to an entity, or bring a dead one back.
  const restart = () => {
    const stopOld = stop;
    // The new one first, so that the component stays compared, and no change is lost.
    stop = isLost() ? undefined : unless("DEAD_ENTITY", () => start(guarded));
    stopOld?.();
  };
  holds.push(...handles.map((entity) => new Hold(source, entity, scope, restart)));
  return () => {
    for (const hold of holds) hold.release();
    unlessDisposed(() => stop?.());
  };
}
