import type { AnyObjectComponent, AnyRelation, AnySingleton, Entity, World } from "../../index.js";
import { type Shape, shapeOf, termOf, type Values } from "./shapes.js";

/** A component, a pair or a singleton, with its object or some of its values. */
export interface Part {
  readonly shape: Shape;
  target: Entity | null;
  readonly values: Values;
}

/** All that an entity has. The singletons count as the parts of the entity `null`. */
export interface State {
  readonly isDisabled: boolean;
  readonly space: string | undefined;
  readonly parts: Map<string, Part>;
}

export const keyOf = ({ shape, target }: Part) => `${target} ${shape.name}`;

export const shapesIn = (world: World) => world.definitions().map(shapeOf);

export function valuesOf(world: World, entity: Entity | null, shape: Shape, target: Entity | null) {
  if (entity === null) return world.get(shape.definition as AnySingleton);
  if (shape.kind === "object")
    return world.keep(entity, shape.definition as AnyObjectComponent<Values>);
  return shape.fields.length === 0 ? {} : world.get(entity, termOf(shape, target));
}

export function stateOf(world: World, entity: Entity | null): State {
  const parts = new Map<string, Part>();
  const note = (shape: Shape, target: Entity | null) => {
    const part = { shape, target, values: valuesOf(world, entity, shape, target) };
    parts.set(keyOf(part), part);
  };
  if (entity === null) {
    for (const shape of shapesIn(world)) if (shape.kind === "singleton") note(shape, null);
    return { isDisabled: false, space: undefined, parts };
  }
  for (const shape of world.components(entity).map(shapeOf)) {
    if (shape.kind !== "relation") note(shape, null);
    else for (const to of world.targets(entity, shape.definition as AnyRelation)) note(shape, to);
  }
  return { isDisabled: world.isDisabled(entity), space: world.spaceOf(entity)?.name, parts };
}
