// Checks on the pairs among a change's bundles, and lookups along relations.

import {
  asEntities,
  type Entity,
  type EntityArray,
  indexOf,
  showEntity,
} from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { type ComponentInfo, Packed } from "../schema/info.js";
import { natively } from "./addon.js";
import { copyAs } from "./allocate.js";
import type { ComponentState } from "./component-state.js";
import type { Storage } from "./storage.js";

export function checkTargets({ entities }: Storage, bundles: readonly Packed[]): void {
  for (const { extras } of bundles) {
    for (const { info, target } of extras) {
      if (target === undefined || entities.slotOf(target) >= 0) continue;
      if (target === 0) {
        throw new EcsError("INVALID_ARGUMENT", `${info.name} needs a target: ${info.name}(entity)`);
      }
      const message = `the target of ${info.name}, ${showEntity(target)}, is not alive in this world`;
      throw new EcsError("DEAD_ENTITY", message);
    }
  }
}

export function isTarget({ home, info }: ComponentState, entity: Entity): boolean {
  return home.rowOfTarget(info, indexOf(entity)) >= 0;
}

/** Whether a queued change may cut the way from an entity up to one of its ancestors. */
function mayBeCut(storage: Storage, info: ComponentInfo, from: Entity, to: Entity): boolean {
  const upFrom = (entity: Entity) => [entity, ...lookUp(storage, "ancestors", entity, info)];
  const way = new Set(upFrom(from));
  for (const entity of upFrom(to)) way.delete(entity);
  return storage.walks.anyQueue((queue) => [...way].some((it) => queue.mayUnlink(it, info)));
}

/** A change that is queued is checked again at its turn, so here it has the benefit of the doubt. */
export function checkCycles(
  storage: Storage,
  sources: ArrayLike<Entity>,
  bundles: readonly Packed[],
  when: "now" | "queued" = "now",
) {
  const { components, mirror } = storage;
  for (const { extras } of bundles) {
    for (const { info, target } of extras) {
      if (target === undefined || !info.traits.acyclic) continue;
      mirror.sync();
      const first = sources[0];
      if (sources.length === 1 && first !== target && !isTarget(components.stateOf(info), first))
        continue;
      const list = copyAs(Float64Array, sources);
      const source = natively(() => mirror.native.closingCycle(info.id, target, list));
      if (
        source === null ||
        (when === "queued" && mayBeCut(storage, info, target as Entity, source as Entity))
      )
        continue;
      const message = `${info.name} is acyclic, and a pair from ${showEntity(source)} to ${showEntity(target)}`;
      throw new EcsError("RELATION_CYCLE", `${message} would close a cycle`);
    }
  }
}

/** Leaves out the pairs whose target died while the change waited in a queue. */
export function withoutDeadPairs({ entities }: Storage, packed: Packed): Packed {
  const isDead = (target = 0) => target !== 0 && entities.slotOf(target) < 0;
  if (!packed.extras.some(({ target }) => isDead(target))) return packed;
  const pairs = packed.extras.filter(({ target }) => target !== undefined);
  const lengths = new Map<number, number>();
  const infos = new Map(packed.components.map((info) => [info.id, info]));
  for (const { fields, targetId } of packed.components) {
    for (const { id, codec } of fields) lengths.set(id, Math.ceil(codec.width / 4));
    lengths.set(targetId, 2);
  }
  const words: number[] = [];
  const kept = new Set<ComponentInfo>();
  for (let at = 0, pair = 0, skipping = false; at < packed.words.length; ) {
    const info = infos.get(packed.words[at]);
    if (info !== undefined) skipping = info.kind === "relation" && isDead(pairs[pair++].target);
    if (info !== undefined && !skipping) kept.add(info);
    const end = at + 1 + (lengths.get(packed.words[at]) ?? 0);
    for (; at < end; at++) if (!skipping) words.push(packed.words[at]);
  }
  return new Packed(
    [...kept],
    words,
    packed.extras.filter(({ target }) => !isDead(target)),
  );
}

type Lookup = "targets" | "sources" | "ancestors" | "descendants";

/** Nothing for an entity that is not alive. */
export function lookUp(
  storage: Storage,
  lookup: Lookup,
  entity: Entity,
  info: ComponentInfo,
): EntityArray {
  const { components, entities, mirror } = storage;
  components.stateOf(info);
  mirror.sync();
  if (!entities.isAliveHandle(entity)) return asEntities(new Float64Array(0));
  const ask = () => {
    if (lookup === "targets" || lookup === "sources") return mirror.native[lookup](info.id, entity);
    return mirror.native.reachable(info.id, entity, lookup === "ancestors");
  };
  return asEntities(natively(ask));
}
