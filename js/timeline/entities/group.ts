// Entities that are yet to be spawned. Their links to each other hold stand-ins for handles.
import type { Entity } from "../../schema/entity.js";
import { Packed } from "../../schema/info.js";
import { mapReferences } from "../../schema/packed-words.js";
import { pairOf } from "../../schema/relations.js";
import { spawnTogether } from "../../store/spawn-together.js";
import type { Storage } from "../../store/storage.js";

/** Each entity's bundles, of one component or pair each. */
export type Group = readonly (readonly Packed[])[];

/** They pass for handles, so that `migrate` can move one from field to field. */
const FIRST_STAND_IN = 2 ** 52;
/** A pair's words start with its relation, the number of its target, and the two halves of that. */
const PAIR_HEAD = 4;

export const standInFor = (place: number): number => FIRST_STAND_IN + place;
export const placeOf = (standIn: number): number => standIn - FIRST_STAND_IN;

function linked(given: Packed, entities: readonly Entity[]): Packed {
  const handleOf = (it: number) => entities[placeOf(it)] ?? it;
  const packed = mapReferences(given, handleOf);
  const { pair, components, words } = packed;
  if (pair === undefined) return packed;
  const values = new Packed(components, [pair.info.id, ...words.slice(PAIR_HEAD)]);
  return pairOf(pair.info, handleOf(pair.target as number), values);
}

/** Fills `spawned`, also if an observer throws. */
export function spawnGroup(storage: Storage, group: Group, spawned: Entity[]): void {
  for (const bundles of group) storage.components.resolve(bundles);
  spawnTogether(storage, group.length, (entities) => {
    for (const entity of entities) spawned.push(entity);
    return group.map((bundles) => bundles.map((it) => linked(it, entities)));
  });
}
