import type { Entity } from "./entity.js";

/** A hold on one entity, for code that keeps a handle across restores. */
export interface Claim {
  readonly entity: Entity;
  /**
   * Set for good by a restore after which the handle is dead, or may be another entity's. It is set
   * before any observer of `"restore"` runs.
   */
  readonly isLost: boolean;
  release(): void;
}

/** The key of a world's way to make a claim. A replica has none. */
export const CLAIM = Symbol("claim");

export interface Claimable {
  [CLAIM](entity: Entity): Claim;
}
