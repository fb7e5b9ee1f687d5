// What else a despawn reaches.
import { ANY, type AnyRelation, type Entity, type World } from "../../index.js";
import { call, type Shape } from "./shapes.js";
import { shapesIn } from "./state.js";

export const relationsIn = (world: World) =>
  shapesIn(world).filter(({ kind }) => kind === "relation");

export const sourcesOf = (world: World, target: Entity, { definition }: Shape) =>
  world.sources(target, definition as AnyRelation);

export function pairsOf(world: World, relation: Shape): [source: Entity, target: Entity][] {
  const sources = [...world.query(call(relation, ANY)).includeDisabled()];
  return sources.flatMap((source) => {
    const targets = world.targets(source, relation.definition as AnyRelation);
    return Array.from(targets, (target): [Entity, Entity] => [source, target]);
  });
}

/** The roots that are alive, and all that relations would despawn with them. */
export function doomedWith(world: World, roots: readonly Entity[]): Set<Entity> {
  const cascading = relationsIn(world).filter((it) => it.onTargetDespawn === "despawn");
  const doomed = new Set(roots.filter((root) => world.isAlive(root)));
  for (const entity of doomed) {
    for (const relation of cascading)
      for (const source of sourcesOf(world, entity, relation)) doomed.add(source);
  }
  return doomed;
}
