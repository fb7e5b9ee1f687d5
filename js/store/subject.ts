// What one entity carries.
import type { Subject } from "../model/matches.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import { lookUp } from "./pairs.js";
import type { Storage } from "./storage.js";

/** A component, or one pair. */
export interface Item {
  readonly info: ComponentInfo;
  readonly target: number;
}

export const byName = (a: ComponentInfo, b: ComponentInfo): number => (a.name < b.name ? -1 : 1);

export function subjectOf({ components, entities }: Storage, entity: Entity): Subject {
  return {
    has: (info, target) => components.stateOf(info).isOn(entity, target),
    relations: () => components.relations.map(({ info }) => info),
    inTable() {
      const table = entities.tableOf(entity);
      return table < 0 ? [] : components.inTable(table).map(({ info }) => info);
    },
  };
}

/** Everything that the entity carries, Colonnade's own included. */
export function itemsOf(storage: Storage, entity: Entity): Item[] {
  const { sparse, relations } = storage.components;
  const aside = sparse.filter((state) => state.isOn(entity)).map(({ info }) => info);
  const infos = [...subjectOf(storage, entity).inTable(), ...aside].sort(byName);
  const pairs = relations.flatMap((state) =>
    state.isOn(entity) ? pairsOf(storage, entity, state.info) : [],
  );
  return [...infos.map((info) => ({ info, target: 0 })), ...pairs];
}

export function pairsOf(storage: Storage, entity: Entity, info: ComponentInfo): Item[] {
  return Array.from(lookUp(storage, "targets", entity, info), (target) => ({ info, target }));
}
