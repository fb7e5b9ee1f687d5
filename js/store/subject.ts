// What one entity carries.
import type { Others, Subject } from "../model/matches.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import type { ComponentInfo } from "../schema/info.js";
import { lookUp } from "./pairs.js";
import type { Storage } from "./storage.js";

/** A component, or one pair. */
export interface Item {
  readonly info: ComponentInfo;
  readonly target: number;
}

export const byName = (a: ComponentInfo, b: ComponentInfo): number => (a.name < b.name ? -1 : 1);

export function subjectOf(storage: Storage, entity: Entity): Subject {
  const { components, entities } = storage;
  return {
    targets: (info) => Array.from(lookUp(storage, "targets", entity, info)),
    has: (info, target) => components.stateOf(info).isOn(entity, target),
    relations: () => components.relations.map(({ info }) => info),
    inTable() {
      const table = entities.tableOf(entity);
      return table < 0 ? [] : components.inTable(table).map(({ info }) => info);
    },
  };
}

export function othersIn(storage: Storage): Others {
  const { entities } = storage;
  return {
    isAlive: (it) => entities.isAlive(it),
    subjectOf: (it) => (entities.tableOf(it) < 0 ? undefined : subjectOf(storage, it as Entity)),
  };
}

/** For a call that copies all that the entity carries. */
export function checkSpawned({ entities }: Storage, entity: Entity, verb: string): void {
  if (!entities.isAlive(entity)) throw entities.notAlive(entity);
  if (entities.tableOf(entity) >= 0) return;
  const message = `the spawn of ${showEntity(entity)} is still queued: ${verb} it through defer`;
  throw new EcsError("NOT_ALLOWED_NOW", message);
}

/** Everything that the entity carries, Colonnade's own included. */
export function itemsOf(storage: Storage, entity: Entity): Item[] {
  const { sparse, relations } = storage.components;
  const aside = sparse.filter((state) => state.isOn(entity)).map(({ info }) => info);
  const infos = subjectOf(storage, entity).inTable().concat(aside).sort(byName);
  let items: Item[] = infos.map((info) => ({ info, target: 0 }));
  for (const state of relations)
    if (state.isOn(entity)) items = items.concat(pairsOf(storage, entity, state.info));
  return items;
}

export function pairsOf(storage: Storage, entity: Entity, info: ComponentInfo): Item[] {
  return Array.from(lookUp(storage, "targets", entity, info), (target) => ({ info, target }));
}
