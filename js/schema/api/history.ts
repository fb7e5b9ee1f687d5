import type { FieldType } from "../fields/types.js";
import type { SpatialIndex } from "../spatial.js";
import type { Field } from "../types.js";
import type { WorldReader } from "./reader.js";
import type { Spatial } from "./spatial.js";

/** An `"angle"` is in radians and takes the shorter way round. A `"step"` keeps the earlier value. */
export type Interpolation = "angle" | "step";
export type InterpolationList = readonly (readonly [Field<FieldType, unknown>, Interpolation])[];

export interface HistoryOptions {
  /** How far back it reaches. It takes the memory of one snapshot, and of what changes in these ticks. */
  ticks: number;
  /** As for a `Replica`: the fields of floats that are not linear between two ticks. */
  interpolate?: InterpolationList;
}

/** A world as it was. Between two ticks floats are interpolated, and all else is as in the earlier. */
export interface Past extends Pick<WorldReader, "tick" | "isAlive" | "has" | "get" | "tryGet"> {
  spatial<Dimensions extends 2 | 3>(index: SpatialIndex<Dimensions>): Spatial<Dimensions>;
}

export interface History extends Disposable {
  /** The earliest tick that it holds. The latest is `world.tick`. */
  readonly oldest: number;
  /** A fraction lies between two ticks. The result works for as long as they are held. */
  at(tick: number): Past;
  /** Restores the state after that tick, and forgets the later ones. */
  rollback(tick: number): void;
  /** Stops keeping ticks. */
  dispose(): void;
}
