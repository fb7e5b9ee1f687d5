// What an observer is, and how `on` makes one, in a world and in a replica alike.

import type { ComponentEvent } from "../schema/api/query.js";
import type { AnyQuery } from "../schema/api/reader.js";
import { type Condition, carriedAccess } from "../schema/conditions.js";
import { type Entity, INDEXES } from "../schema/entity.js";
import { checkFunction, checkOptions, EcsError, expected, show } from "../schema/errors/index.js";
import { type ComponentInfo, findInfo } from "../schema/info.js";
import type { Shape } from "../schema/shape.js";
import { ANY } from "../schema/types.js";

export type ObservedEvent = ComponentEvent | "enter" | "exit" | "despawn" | "restore";

export interface Observer {
  /** Its place in the order of registration. */
  readonly order: number;
  readonly event: ObservedEvent;
  readonly callback: (...parameters: unknown[]) => unknown;
  /** How errors name it. */
  readonly label: string;
  /** A `first` definition. Without one, it observes any. */
  readonly info?: ComponentInfo;
  readonly target?: number;
  readonly entity?: Entity;
  readonly condition?: Condition;
  isActive: boolean;
}

export type Call = [observer: Observer, parameters: unknown[]];

export type ObserverDescription = Omit<Observer, "order" | "isActive">;

/** What `on` needs of a world or a replica. */
export interface Observable {
  readonly name: "world" | "replica";
  readonly events: readonly ObservedEvent[];
  /** What follows the entity when a stopped `"exit"` observer is told of those that exist. */
  readonly exitReason: readonly unknown[];
  /** Moves between one change and the next. */
  readonly serial: number;
  /** These two throw for what cannot be observed here. */
  checkEntity(entity: unknown, call: string): void;
  checkDefinition(info: ComponentInfo): void;
  /** Nothing for what is not one of its own queries. */
  shapeOf(query: unknown): Shape | undefined;
  add(description: ObserverDescription): Observer;
  stop(observer: Observer): void;
  /** Makes the calls now, and then throws the first error. */
  tellNow(calls: () => Call[]): void;
}

function definitionOf(host: Observable, event: ObservedEvent, subject: unknown): Partial<Observer> {
  if (subject === ANY) return {};
  const own = findInfo(subject);
  const isSingleton = own?.storage === "singleton" && event === "change";
  const { info, target } = (isSingleton ? { info: own, target: 0 } : carriedAccess(subject)) ?? {};
  if (info === undefined) {
    const singleton = event === "change" ? "a singleton, a tilemap, " : "";
    throw expected(`"${event}" takes a component, a tag, a relation, ${singleton}or ANY`, subject);
  }
  host.checkDefinition(info);
  return { info: info.first, target };
}

/** An entity that is leaving still matches, so an observer that is stopped then would hear of it again. */
function oncePerChange(host: Observable, callback: Observer["callback"]): Observer["callback"] {
  const told = new Set<unknown>();
  let { serial } = host;
  return (entity, ...rest) => {
    if (serial !== host.serial) told.clear();
    serial = host.serial;
    if (told.size < told.add(entity).size) callback(entity, ...rest);
  };
}

function onQuery(host: Observable, base: ObserverDescription, query: unknown, options: unknown) {
  const { event } = base;
  checkOptions(options, `on("${event}")`, ["existing"]);
  const { existing = false } = options;
  if (typeof existing !== "boolean") throw expected("existing must be a boolean", existing);
  const shape = host.shapeOf(query);
  if (shape === undefined)
    throw expected(`"enter" and "exit" take a query, made by this ${host.name}`, query);
  if ((shape.hierarchy?.maxDepth ?? INDEXES) < INDEXES)
    throw new EcsError("INVALID_QUERY", "a query with a maxDepth cannot be observed: leave it out");

  const hearsAtEnd = existing && event === "exit";
  const callback = hearsAtEnd ? oncePerChange(host, base.callback) : base.callback;
  const observer = host.add({ ...base, callback, condition: shape.condition });
  const tellOfAll = (hearer: Observer, rest: readonly unknown[]) =>
    host.tellNow(() => Array.from((query as AnyQuery).entities(), (it) => [hearer, [it, ...rest]]));
  try {
    if (existing && event === "enter") tellOfAll(observer, []);
  } catch (thrown) {
    // The caller gets no way to unsubscribe.
    host.stop(observer);
    throw thrown;
  }
  return () => {
    const { isActive } = observer;
    host.stop(observer);
    if (isActive && hearsAtEnd) tellOfAll({ ...observer, isActive: true }, host.exitReason);
  };
}

/** Checks the arguments of `on`, and returns the way to stop. */
export function on(host: Observable, [named, subject, given, options = {}]: unknown[]): () => void {
  const event = named as ObservedEvent;
  if (!host.events.includes(event))
    throw expected(`a ${host.name}'s event must be one of ${host.events.join(", ")}`, event);
  const callback = (event === "restore" ? subject : given) as Observer["callback"];
  checkFunction(callback, "an observer");
  const about = event === "restore" ? "" : ` on ${subject === ANY ? "ANY" : show(subject)}`;
  const label = `the observer ${callback.name ? `${callback.name} ` : ""}of "${event}"${about}`;
  let description: ObserverDescription = { event, callback, label };
  if (event === "enter" || event === "exit") return onQuery(host, description, subject, options);
  if (event !== "restore") {
    const isOfDeath = event === "despawn";
    checkOptions(options, `on("${event}")`, isOfDeath ? [] : ["entity"]);
    const entity = (isOfDeath ? subject : options.entity) as Entity | undefined;
    if (isOfDeath || entity !== undefined) host.checkEntity(entity, `on("${event}")`);
    description = {
      ...(isOfDeath ? {} : definitionOf(host, event, subject)),
      ...description,
      entity,
    };
  }
  const observer = host.add(description);
  return () => host.stop(observer);
}
