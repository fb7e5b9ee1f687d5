// Structural changes to many entities in one native call.
import { checkInteger } from "../schema/check.js";
import type { EntityArray } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import type { Packed } from "../schema/info.js";
import { layout } from "./addon.js";
import type { Storage } from "./storage.js";
import { spawn } from "./structure.js";

const { maxSlots, opAdd } = layout;

const itemsOf = (bundles: readonly Packed[]) => new Int32Array(bundles.flatMap((it) => it.words));

export function spawnMany(storage: Storage, count: number, bundles: unknown[]): EntityArray {
  const { components, entities, mirror, walks } = storage;
  if (checkInteger(count, "the count", 0, Number.MAX_SAFE_INTEGER) > maxSlots) {
    throw new EcsError("ENTITY_LIMIT", `${count} entities would pass the limit of ${maxSlots}`);
  }
  const packed = components.resolve(bundles);
  const spawned = new Float64Array(count) as Float64Array as EntityArray;
  if (walks.queue === undefined) {
    mirror.change((native) => native.spawnMany(itemsOf(packed), spawned));
  } else {
    entities.reserve(count);
    for (let at = 0; at < count; at++) spawned[at] = spawn(storage, packed);
  }
  return spawned;
}

export function changeMany(
  { entities, mirror, walks }: Storage,
  op: number,
  list: EntityArray,
  bundles: readonly Packed[],
): void {
  if (!walks.holding) {
    mirror.change((native) => native.changeMany(op, itemsOf(bundles), list));
    return;
  }
  const dead = op === opAdd ? list.find((entity) => entities.slotOf(entity) < 0) : undefined;
  if (dead !== undefined) throw entities.notAlive(dead);
  for (const entity of list) if (entities.slotOf(entity) >= 0) walks.submit(op, entity, bundles);
}
