// Checks on the pairs among a change's bundles, and lookups along relations.

import { copyAs } from "../host/allocate.js";
import {
  asEntities,
  type Entity,
  type EntityArray,
  indexOf,
  showEntity,
} from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import { type ComponentInfo, Packed } from "../schema/info.js";
import { readWords } from "../schema/packed-words.js";
import type { ComponentState } from "./component-state.js";
import type { StoreParts } from "./parts.js";

export function checkTargets({ entities }: StoreParts, bundles: readonly Packed[]): void {
  for (const { extras } of bundles) {
    for (const { info, target } of extras) {
      if (target === undefined || entities.slotOf(target) >= 0) continue;
      if (target === 0)
        throw new EcsError("INVALID_ARGUMENT", `${info.name} needs a target: ${info.name}(entity)`);
      const message = `the target of ${info.name}, ${showEntity(target)}, is not alive in this world`;
      throw new EcsError("DEAD_ENTITY", message);
    }
  }
}

export function isTarget({ home, info }: ComponentState, entity: Entity): boolean {
  return home.rowOfTarget(info, indexOf(entity)) >= 0;
}

/** Whether a queued change may cut the way from an entity up to one of its ancestors. */
function mayBeCut(storage: StoreParts, info: ComponentInfo, from: Entity, to: Entity): boolean {
  const upFrom = (entity: Entity) => [entity, ...lookUp(storage, "ancestors", entity, info)];
  const way = new Set(upFrom(from));
  for (const entity of upFrom(to)) way.delete(entity);
  return storage.commandBuffer.anyQueue((queue) =>
    [...way].some((it) => queue.mayUnlink(it, info)),
  );
}

/** A change that is queued is checked again at its turn, so here it has the benefit of the doubt. */
export function checkCycles(
  storage: StoreParts,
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
      const source = mirror.native.closingCycle(info.id, target, list);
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
export function withoutDeadPairs({ entities }: StoreParts, packed: Packed): Packed {
  const isDead = (target = 0) => target !== 0 && entities.slotOf(target) < 0;
  if (!packed.extras.some(({ target }) => isDead(target))) return packed;
  const pairs = packed.extras.filter(({ target }) => target !== undefined);
  const parts: { info: ComponentInfo; start: number }[] = [];
  const notePart = (info: ComponentInfo, start: number) => parts.push({ info, start });
  readWords(packed, () => {}, notePart);
  const kept = new Set<ComponentInfo>();
  let pair = 0;
  const words = parts.flatMap(({ info, start }, at) => {
    if (info.kind === "relation" && isDead(pairs[pair++].target)) return [];
    kept.add(info);
    return packed.words.slice(start, parts.at(at + 1)?.start);
  });
  const extras = packed.extras.filter(({ target }) => !isDead(target));
  return new Packed([...kept], words, extras);
}

type Lookup = "targets" | "sources" | "ancestors" | "descendants";

/** Nothing for an entity that is not alive. */
export function lookUp(
  storage: StoreParts,
  lookup: Lookup,
  entity: Entity,
  info: ComponentInfo,
): EntityArray {
  const { components, entities, mirror } = storage;
  components.stateOf(info);
  mirror.sync();
  if (!entities.isAliveHandle(entity)) return asEntities(new Float64Array(0));
  if (lookup === "targets" || lookup === "sources")
    return asEntities(mirror.native[lookup](info.id, entity));
  return asEntities(mirror.native.reachable(info.id, entity, lookup === "ancestors"));
}
