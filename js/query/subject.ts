// Tests one entity against a condition, without the store's help.
import { lookUp } from "../native/pairs.js";
import type { Storage } from "../native/storage.js";
import { asks, type Condition } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";

/** A component, or one pair. */
export interface Item {
  readonly info: ComponentInfo;
  readonly target: number;
}

/** An entity as it is, or as it will be after a change. */
export interface Subject {
  /** A `target` of 0 stands for any. */
  has(info: ComponentInfo, target: number): boolean;
  inTable(): ComponentInfo[];
}

export const byName = (a: ComponentInfo, b: ComponentInfo): number => (a.name < b.name ? -1 : 1);

export function subjectOf({ components, entities }: Storage, entity: Entity): Subject {
  return {
    has: (info, target) => components.stateOf(info).isOn(entity, target),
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

/** Not for conditions with change terms. `isAlive` is asked about targets. */
export function matches(
  { components }: Storage,
  condition: Condition,
  subject: Subject,
  isAlive: (target: number) => boolean,
): boolean {
  return condition.holds((leaf) => {
    if (leaf.test === "where") return asks(leaf.accepts, subject.inTable());
    if (leaf.test !== "pair" && leaf.test !== "related") return subject.has(leaf.info, 0);
    const target = leaf.target();
    if (!isAlive(target)) return false;
    if (leaf.test === "pair") return subject.has(leaf.info, target);
    return components.relations.some(({ info }) => subject.has(info, target));
  });
}
