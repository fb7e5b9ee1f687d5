import type { Entity } from "../entity.js";
import type { History } from "./history.js";

export interface SnapshotOptions {
  /** Also saves the ticks that the world's history holds. */
  history?: boolean | History;
}

/**
 * Things are named as the snapshot has them: `"Health"`, a field as `"Health.max"`, an enum's member
 * as `"Unit.kind.archer"`, and a system as `"system:regenerate"`. A name that it lacks is ignored.
 */
export interface RestoreOptions {
  /** What may be lost. */
  drop?: readonly string[];
  /** New names by old ones. */
  rename?: Readonly<Record<string, string>>;
}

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
