// Structural changes to many entities in one native call.

import { layout } from "../host/addon.js";
import { allocate } from "../host/allocate.js";
import { asEntities, type EntityArray } from "../schema/entity.js";
import { checkInteger, EcsError } from "../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { checkCycles } from "./pairs.js";
import type { Storage } from "./storage.js";
import { checkChangeable, resolveAdded, spawnResolved } from "./structure.js";

const { maxSlots, opAdd, opDespawn } = layout;

export function spawnMany(
  storage: Storage,
  count: number,
  bundles: readonly unknown[],
): EntityArray {
  if (checkInteger(count, "the count", 0, Number.MAX_SAFE_INTEGER) > maxSlots)
    throw new EcsError("ENTITY_LIMIT", `${count} entities would pass the limit of ${maxSlots}`);
  storage.mode.checkWrite("a spawn");
  const packed = resolveAdded(storage, bundles);
  if (!storage.commandBuffer.isIterating) return storage.applier.spawnMany(count, packed);
  storage.entities.reserve(count);
  const spawned = allocate(Float64Array, count);
  for (let at = 0; at < count; at++) spawned[at] = spawnResolved(storage, packed);
  return asEntities(spawned);
}

export function changeMany(
  storage: Storage,
  op: number,
  list: EntityArray,
  bundles: readonly Packed[],
): void {
  const { applier, entities, commandBuffer, mode, tell } = storage;
  checkChangeable(storage, op, bundles);
  const isUnusual =
    mode.isBuffering || tell.changing !== undefined || bundles.some((it) => it.extras.length > 0);
  if (op === opAdd && isUnusual) {
    const dead = list.find((entity) => entities.slotOf(entity) < 0);
    if (dead !== undefined) throw entities.notAlive(dead);
  }
  let now = list;
  if (mode.isBuffering) {
    if (op === opAdd) checkCycles(storage, list, bundles, "queued");
    now = asEntities(
      list.filter((_, at) => {
        const queue = entities.slotOf(list[at]) < 0 ? undefined : commandBuffer.queueFor(list[at]);
        queue?.push(op, list[at], bundles);
        return queue === undefined;
      }),
    );
    if (commandBuffer.isIterating) return;
  }
  if (op === opDespawn) applier.despawn(now);
  else applier.change(op, now, bundles);
}

/** Every live entity, by index. */
export function listAlive({ entities, mirror }: Storage): EntityArray {
  mirror.sync();
  const list = asEntities(allocate(Float64Array, entities.count));
  mirror.change((native) => native.listAlive(list));
  return list;
}

/** The entities that have a component, disabled ones too, by index. */
export function holders({ mirror }: Storage, { id }: ComponentInfo): EntityArray {
  return asEntities(mirror.look(() => mirror.native.holders(id)));
}
