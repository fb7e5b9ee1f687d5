import { fire } from "../changes/observers/fire.js";
import type { Observable, ObservedEvent } from "../model/observer.js";
import { LiveQuery } from "../query/query.js";
import type { Parts } from "./parts.js";

const EVENTS = "add remove change enable disable enter exit despawn restore".split(" ");

/** A world as `on` sees it. */
export function observableOf({ storage, observers }: Parts): Observable {
  const { commandBuffer, components, entities, mirror } = storage;
  return {
    name: "world",
    events: EVENTS as ObservedEvent[],
    exitReason: [],
    get serial() {
      return commandBuffer.serial;
    },
    checkEntity(entity) {
      if (!entities.isAlive(entity)) throw entities.notAlive(entity);
    },
    checkDefinition: (info) => components.stateOf(info),
    shapeOf(query) {
      const selection = query instanceof LiveQuery ? LiveQuery.selectionOf(query) : undefined;
      return selection?.storage === storage ? selection.shape : undefined;
    },
    add: (description) => observers.add(description),
    stop: (observer) => observers.stop(observer),
    tellNow: (calls) => mirror.disposed || commandBuffer.hold(() => fire(storage, calls())),
  };
}
