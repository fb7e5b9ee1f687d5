import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError, isEcsError } from "../schema/errors/index.js";
import { infoOf, Packed } from "../schema/info.js";
import { ChildOf, IsA, pairOf } from "../schema/relations.js";
import { lookUp } from "../store/pairs.js";
import { despawn } from "../store/structure.js";
import { type Item, itemsOf } from "../store/subject.js";
import { rowCode } from "../store/values.js";

const [CHILD_OF, IS_A] = [infoOf(ChildOf), infoOf(IsA)];

/** One of an original's components or pairs, with links inside the tree pointing at the copies. */
function copyOf(
  storage: TrackedStorage,
  original: Entity,
  { info, target }: Item,
  copies: Map<unknown, Entity>,
): Packed {
  const state = storage.components.stateOf(info);
  if (state.objects)
    return new Packed(info.bare.components, info.bare.words, [state.objects.recipeOf(original)]);
  const row = state.rowOf(original, target);
  const values = rowCode(info).copy(state.columns, row, undefined) as Record<string, unknown>;
  const moved = (entity: unknown) => copies.get(entity) ?? entity;
  for (const { name } of info.fields.filter(({ codec }) => codec.holdsEntities)) {
    const value = values[name];
    values[name] = Array.isArray(value) ? value.map(moved) : moved(value);
  }
  return target === 0
    ? info.pack(values)
    : pairOf(info, moved(target) as number, info.pack(values));
}

/** Copies an entity and its descendants under `ChildOf`. Each copy is enabled, and `IsA` its original. */
export function instantiate(storage: TrackedStorage, prefab: Entity): Entity {
  const { components, entities, commandBuffer } = storage;
  if (!entities.isAlive(prefab)) throw entities.notAlive(prefab);
  if (entities.tableOf(prefab) < 0) {
    const message = `the spawn of ${showEntity(prefab)} is still queued: instantiate it through defer`;
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }
  storage.mode.checkWrite("a spawn");
  const originals = [prefab, ...lookUp(storage, "descendants", prefab, CHILD_OF)];
  components.stateOf(IS_A);
  entities.reserve(originals.length);
  const copies = new Map<unknown, Entity>();
  try {
    // As an iteration, so that every handle is known before the first copy is made.
    commandBuffer.hold(() => {
      const spawns = originals.map((original) => {
        const bundles: Packed[] = [];
        copies.set(original, entities.takeNext());
        commandBuffer.queue?.push(layout.opSpawn, copies.get(original) as Entity, bundles);
        return bundles;
      });
      originals.forEach((original, at) => {
        for (const item of itemsOf(storage, original)) {
          const isOwnLink = item.info === IS_A || (item.info === CHILD_OF && original === prefab);
          if (!item.info.traits.hidden && !isOwnLink)
            spawns[at].push(copyOf(storage, original, item, copies));
        }
        spawns[at].push(pairOf(IS_A, original));
      });
    });
  } catch (thrown) {
    if (!isEcsError(thrown, "OBSERVER_FAILED"))
      for (const copy of copies.values()) despawn(storage, copy);
    throw thrown;
  }
  return copies.get(prefab) as Entity;
}
