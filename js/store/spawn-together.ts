// Spawns entities that link to each other.
import { layout } from "../host/addon.js";
import type { Entity } from "../schema/entity.js";
import { isEcsError } from "../schema/errors/index.js";
import type { Packed } from "../schema/info.js";
import type { Storage } from "./storage.js";
import { despawn } from "./structure.js";

/** Spawns all of them, or none. `bundlesOf` gets every handle before the first entity is made. */
export function spawnTogether(
  storage: Storage,
  count: number,
  bundlesOf: (entities: readonly Entity[]) => Packed[][],
): Entity[] {
  const { applier, entities, commandBuffer, mode } = storage;
  mode.checkWrite("a spawn");
  entities.reserve(count);
  const spawned: Entity[] = [];
  try {
    commandBuffer.hold(() => {
      const queued = Array.from({ length: count }, (_, at) => {
        const bundles: Packed[] = [];
        spawned.push(entities.takeNext());
        commandBuffer.queue?.push(layout.opSpawn, spawned[at], bundles);
        applier.companions.set(bundles, spawned);
        return bundles;
      });
      bundlesOf(spawned).forEach((bundles, at) => {
        for (const bundle of bundles) queued[at].push(bundle);
      });
    });
  } catch (thrown) {
    if (!isEcsError(thrown, "OBSERVER_FAILED")) for (const it of spawned) despawn(storage, it);
    throw thrown;
  }
  return spawned;
}
