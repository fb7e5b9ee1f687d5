import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Entity } from "../schema/entity.js";
import { infoOf, Packed } from "../schema/info.js";
import { ChildOf, IsA, pairOf } from "../schema/relations.js";
import { lookUp } from "../store/pairs.js";
import { spawnTogether } from "../store/spawn-together.js";
import { checkSpawned, type Item, itemsOf } from "../store/subject.js";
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
  checkSpawned(storage, prefab, "instantiate");
  const originals = [prefab, ...lookUp(storage, "descendants", prefab, CHILD_OF)];
  storage.components.stateOf(IS_A);
  const [copy] = spawnTogether(storage, originals.length, (spawned) => {
    const copies = new Map<unknown, Entity>(originals.map((it, at) => [it, spawned[at]]));
    return originals.map((original) => {
      const items = itemsOf(storage, original).filter(({ info }) => {
        const isOwnLink = info === IS_A || (info === CHILD_OF && original === prefab);
        return !info.traits.hidden && !isOwnLink;
      });
      return [...items.map((it) => copyOf(storage, original, it, copies)), pairOf(IS_A, original)];
    });
  });
  return copy;
}
