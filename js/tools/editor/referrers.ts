import type { Entity, Field, World } from "../../index.js";
import { pairsOf } from "./links.js";
import type { Shape, Values } from "./shapes.js";
import { shapesIn, valuesOf } from "./state.js";

/** `backrefs` scans natively but once for each entity, so for more than this one iteration is quicker. */
const MAX_NATIVE_SCANS = 16;

/** The entities that refer to each. */
type Index = Map<Entity, Entity[]>;

function indexOf(world: World, shape: Shape): Index {
  const index: Index = new Map();
  const note = (values: Values, referrer: Entity) => {
    for (const name of shape.refs) {
      const value = values[name] as Entity | Entity[] | null;
      for (const ref of typeof value === "number" ? [value] : (value ?? []))
        if (ref !== null && !index.get(ref)?.push(referrer)) index.set(ref, [referrer]);
    }
  };
  if (shape.kind === "relation") {
    for (const [source, target] of pairsOf(world, shape))
      note(valuesOf(world, source, shape, target), source);
  } else {
    const holders = world.query(shape.definition as never).includeDisabled();
    holders.each(note as never);
  }
  return index;
}

/** Finds the fields that refer to an entity. It may miss those that were written after its first use. */
export class Referrers {
  readonly #indexes = new Map<Shape, Index>();
  #scansLeft = MAX_NATIVE_SCANS;

  constructor(private readonly world: World) {}

  /** Visits each entity, perhaps more than once, that refers to one of these. */
  visit(targets: readonly Entity[], visit: (referrer: Entity | null) => void): void {
    this.#scansLeft -= targets.length;
    for (const shape of shapesIn(this.world).filter(({ refs }) => refs.length > 0)) {
      if (shape.kind === "singleton") visit(null);
      if (shape.kind !== "component" && shape.kind !== "relation") continue;
      for (const target of targets) for (const referrer of this.#of(target, shape)) visit(referrer);
    }
  }

  #of(target: Entity, shape: Shape): Entity[] {
    const { world } = this;
    if (shape.kind === "component" && this.#scansLeft >= 0) {
      const fields = shape.definition as unknown as Record<string, Field>;
      return shape.refs.flatMap((name) => [...world.backrefs(target, fields[name])]);
    }
    const index = this.#indexes.get(shape) ?? indexOf(world, shape);
    this.#indexes.set(shape, index);
    return index.get(target) ?? [];
  }
}
