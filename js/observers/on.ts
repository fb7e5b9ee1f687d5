// Checks the arguments of `world.on`.
import type { Storage } from "../native/storage.js";
import { LiveQuery } from "../query/query.js";
import { checkFunction, checkOptions, expected, show } from "../schema/check.js";
import { carriedAccess } from "../schema/conditions.js";
import { type Entity, INDEXES } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { findInfo } from "../schema/info.js";
import { ANY } from "../schema/types.js";
import type { ObservedEvent, Observer } from "./observer.js";
import type { Observers } from "./observers.js";

const EVENTS = [
  "add",
  "remove",
  "change",
  "enable",
  "disable",
  "enter",
  "exit",
  "despawn",
  "restore",
];

function alive({ entities }: Storage, entity: unknown): Entity {
  if (entities.isAlive(entity)) return entity as Entity;
  throw entities.notAlive(entity);
}

function definitionOf(storage: Storage, event: ObservedEvent, subject: unknown): Partial<Observer> {
  if (subject === ANY) return {};
  const own = findInfo(subject);
  const { info, target } =
    (own?.kind === "singleton" ? { info: own, target: 0 } : carriedAccess(subject)) ?? {};
  if (info === undefined || (info.kind === "singleton" && event !== "change")) {
    const singleton = event === "change" ? "a singleton, " : "";
    throw expected(`"${event}" takes a component, a tag, a relation, ${singleton}or ANY`, subject);
  }
  storage.components.stateOf(info);
  return { info, target };
}

function queryOf(storage: Storage, subject: unknown): LiveQuery {
  if (!(subject instanceof LiveQuery) || LiveQuery.selectionOf(subject).storage !== storage) {
    throw expected('"enter" and "exit" take a query, made by this world', subject);
  }
  if ((LiveQuery.selectionOf(subject).shape.hierarchy?.maxDepth ?? INDEXES) < INDEXES) {
    throw new EcsError("INVALID_QUERY", "a query with a maxDepth cannot be observed: leave it out");
  }
  return subject;
}

/** An entity that is leaving still matches, so an observer that is stopped then would hear of it again. */
function oncePerChange({ walks }: Storage, callback: Observer["callback"]): Observer["callback"] {
  const told = new Set<unknown>();
  let serial = walks.serial;
  return (entity, ...rest) => {
    if (serial !== walks.serial) told.clear();
    serial = walks.serial;
    if (told.size < told.add(entity).size) callback(entity, ...rest);
  };
}

export function on(
  storage: Storage,
  observers: Observers,
  event: ObservedEvent,
  subject: unknown,
  callback: Observer["callback"],
  options: unknown = {},
): () => void {
  storage.mirror.checkOpen();
  if (!EVENTS.includes(event))
    throw expected(`the event must be one of ${EVENTS.join(", ")}`, event);
  if (event === "restore") {
    checkFunction(subject, "an observer");
    const label = 'an observer of "restore"';
    const observer = observers.add({ event, callback: subject as typeof callback, label });
    return () => observers.stop(observer);
  }
  checkFunction(callback, "an observer");
  const shown = subject === ANY ? "ANY" : show(subject);
  const label = `the observer ${callback.name ? `${callback.name} ` : ""}of "${event}" on ${shown}`;
  const isOfQuery = event === "enter" || event === "exit";
  checkOptions(
    options,
    `on("${event}")`,
    event === "despawn" ? [] : [isOfQuery ? "existing" : "entity"],
  );

  if (!isOfQuery) {
    const tied = event === "despawn" ? subject : options.entity;
    const entity = event === "despawn" || tied !== undefined ? alive(storage, tied) : undefined;
    const about = event === "despawn" ? {} : definitionOf(storage, event, subject);
    const observer = observers.add({ ...about, event, callback, label, entity });
    return () => observers.stop(observer);
  }

  const { existing = false } = options;
  if (typeof existing !== "boolean") throw expected("existing must be a boolean", existing);
  const query = queryOf(storage, subject);
  const { condition } = LiveQuery.selectionOf(query).shape;
  const told = existing && event === "exit" ? oncePerChange(storage, callback) : undefined;
  const observer = observers.add({ event, callback: told ?? callback, label, condition });
  const tellOfAll = (hearer: Observer) => {
    storage.walks.hold(() =>
      observers.tell(Array.from(query.entities(), (entity) => [hearer, [entity]])),
    );
  };
  try {
    if (existing && event === "enter") tellOfAll(observer);
  } catch (thrown) {
    // The caller gets no way to unsubscribe.
    observers.remove(observer);
    throw thrown;
  }
  return () => {
    const { isActive } = observer;
    observers.stop(observer);
    if (!isActive || told === undefined || storage.mirror.disposed) return;
    tellOfAll({ ...observer, isActive: true });
  };
}
