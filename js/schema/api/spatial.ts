import type { Entity } from "../entity.js";

/** `nearest` and `raycast` ask `where` in order of distance, and stop at the first yes. */
export interface SearchOptions {
  /** Usually the entity that asks. */
  readonly except?: Entity | null;
  readonly where?: (entity: Entity) => boolean;
}

interface LimitedOptions extends SearchOptions {
  /** Stops after so many, in the search's order. */
  readonly limit?: number;
}

export interface RayHit {
  readonly entity: Entity;
  /** To the entity's surface: 0 from inside it. */
  readonly distance: number;
}

type Point<D> = D extends 3 ? [x: number, y: number, z: number] : [x: number, y: number];
type Direction<D> = D extends 3 ? [dx: number, dy: number, dz: number] : [dx: number, dy: number];
type Around<D, Options = LimitedOptions> = [...Point<D>, distance: number, options?: Options];
type Box<D> = D extends 3
  ? [minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number]
  : [minX: number, minY: number, maxX: number, maxY: number];

/** The searches that kernels have too. Distances are inclusive, and reach to a target's surface. */
export interface KernelSpatial<Dimensions extends 2 | 3> {
  within(...search: Around<Dimensions>): Iterable<Entity> & ArrayLike<Entity>;
  count(...search: Around<Dimensions>): number;
  /** Ties go to the lower entity index. */
  nearest(...search: Around<Dimensions, SearchOptions>): Entity | null;
  /** The direction may have any length but 0. */
  raycast(
    ...search: [
      ...Point<Dimensions>,
      ...Direction<Dimensions>,
      max: number,
      options?: SearchOptions,
    ]
  ): RayHit | null;
}

/**
 * A spatial index in one world. Each list that it gives is a new one.
 *
 * Lists go cell by cell, not by distance, in an order that is the same on any machine. Nothing is
 * found from a point that is not finite, or with a distance that is negative or NaN. A ray hits an
 * entity without a radius only if it passes exactly through it.
 */
export interface Spatial<Dimensions extends 2 | 3> extends KernelSpatial<Dimensions> {
  within(...search: Around<Dimensions>): Entity[];
  /** The entities that touch a box. */
  inBox(...search: [...Box<Dimensions>, options?: SearchOptions]): Entity[];
  /** Each two entities whose surfaces are within a distance, 0 by default; the lower index first. */
  pairs(distance?: number, options?: SearchOptions): [Entity, Entity][];
}
