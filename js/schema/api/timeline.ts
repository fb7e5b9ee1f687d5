import type { Bytes } from "../bytes.js";
import type { Entity } from "../entity.js";
import type { EcsError } from "../errors/index.js";
import type { FieldType } from "../fields/types.js";
import type { SpatialIndex } from "../spatial.js";
import type { Field } from "../types.js";
import type { WorldReader } from "./reader.js";
import type { Spatial } from "./spatial.js";

export interface SnapshotOptions {
  /** Also saves the ticks that the world's history holds. */
  history?: boolean | History;
}

/**
 * Things are named as the snapshot has them: `"Health"`, a field as `"Health.max"`, an enum's
 * member as `"Unit.kind.archer"`, and a system as `"system:regenerate"`. A name that it lacks is
 * ignored.
 *
 * A dropped field or member becomes the default. Waiting commands follow both options, but not
 * `migrate`; dropping `"colonnade:commands"` drops them all.
 */
export interface RestoreOptions {
  /** What may be lost. */
  drop?: readonly string[];
  /** New names by old ones. */
  rename?: Readonly<Record<string, string>>;
}

/**
 * What `diff` found. `"allocator"` is the handles to come, `"order"` that of rows, and `"pending"`
 * what waits for a system.
 */
export interface Difference {
  readonly kind:
    | "entity"
    | "component"
    | "value"
    | "definition"
    | "tick"
    | "seed"
    | "random"
    | "allocator"
    | "order"
    | "pending"
    | "commands";
  readonly entity?: Entity;
  /** The name of a definition. */
  readonly component?: string;
  /** Of a pair. */
  readonly target?: Entity;
  readonly field?: string;
  readonly system?: string;
  /** Each snapshot's value or, for an entity or a component, whether it has that. */
  readonly a?: unknown;
  readonly b?: unknown;
  readonly message: string;
}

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

/**
 * A world's recent ticks. "Tick N" is the state after the Nth tick, before its frame.
 *
 * Each tick compares the world with one copy, so no way of writing is missed. The first read of a
 * tick unpacks it, which takes about as long as a restore, and each fractional tick that is
 * searched sorts its grid anew. A restore empties it, unless the snapshot has its history.
 */
export interface History extends Disposable {
  /** The earliest tick that it holds. The latest is `world.tick`. */
  readonly oldest: number;
  /** A fraction lies between two ticks. The result works for as long as they are held. */
  at(tick: number): Past;
  /** In a tick: what was on the screen when the entity's peer gave this tick's input. Without a peer, the last tick. */
  seenBy(entity: Entity): Past;
  /**
   * Restores the state after that tick, and forgets the later ones.
   *
   * The readers of fixed systems go back with it. To all others it is one more change, and an event
   * that a tick sends again with equal values is not read again. Observers that are tied to an
   * entity follow the ticks: one that ended in an undone tick comes back, and one that such a tick
   * made goes.
   */
  rollback(tick: number): void;
  /** Stops keeping ticks. */
  dispose(): void;
}

export interface RecordOptions {
  /** The ticks between two hashes. With the default, 1, a replay names the very tick that differs. */
  hashEvery?: number;
  /** The log ends with the tick that takes it past this size. The default is 1 GiB. */
  maxBytes?: number;
}

export interface Recording {
  /** Whether the log has reached `maxBytes`, and so has ended by itself. */
  readonly isFull: boolean;
  /** Ends it, and gives the log. */
  stop(): Bytes;
}

/** `drop` and `rename` need `verify: false`, and do not reach into commands. */
export interface ReplayOptions extends RestoreOptions {
  /** With `false`, hashes are not compared: for trying a log on code that has changed on purpose. */
  verify?: boolean;
  /** Stops once the world has reached this tick. */
  until?: number;
  /** Called after each tick. It must leave the world as it is. */
  onTick?: (tick: number) => void;
}

export interface ReplayResult {
  /** How many ticks ran. */
  readonly ticks: number;
  /** What was thrown where the recorded run threw too, and went on. The first 100 are kept. */
  readonly errors: readonly { readonly tick: number; readonly error: EcsError }[];
}
