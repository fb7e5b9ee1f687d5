// What else a despawn reaches.
import { ANY, type AnyRelation, type Entity, type Field, type World } from "../index.js";
import { call, type Shape, type Values } from "./shapes.js";
import { shapesIn, valuesOf } from "./state.js";

/** `backrefs` scans natively but once for each entity, so for more than this one walk is quicker. */
const MAX_NATIVE_SCANS = 16;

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

/** Visits each entity, perhaps more than once, that has a field which refers to one of these. */
export function visitReferrers(
  world: World,
  targets: ReadonlySet<Entity | null>,
  visit: (referrer: Entity | null) => void,
): void {
  for (const shape of shapesIn(world).filter(({ refs }) => refs.length > 0)) {
    const refers = (values: Values) =>
      shape.refs.some((name) => {
        const value = values[name] as Entity | Entity[] | null;
        if (typeof value === "number" || value === null) return targets.has(value);
        return value.some((ref) => targets.has(ref));
      });
    if (shape.kind === "singleton") visit(null);
    if (shape.kind === "relation") {
      for (const [source, target] of pairsOf(world, shape))
        if (refers(valuesOf(world, source, shape, target))) visit(source);
    }
    if (shape.kind !== "component") continue;
    if (targets.size > MAX_NATIVE_SCANS) {
      const holders = world.query(shape.definition as never).includeDisabled();
      holders.each(((values: Values, entity: Entity) => refers(values) && visit(entity)) as never);
      continue;
    }
    const fields = shape.definition as unknown as Record<string, Field>;
    for (const target of targets) {
      for (const name of shape.refs)
        for (const referrer of world.backrefs(target as Entity, fields[name])) visit(referrer);
    }
  }
}
