// Whether a handle that an element acts on still stands for the entity that it was given for.

import type { WorldReader } from "../../schema/api/reader.js";
import { CLAIM, type Claim, type Claimable } from "../../schema/claim.js";
import type { Entity } from "../../schema/entity.js";
import { type Source, unlessDisposed } from "./source.js";

export type MaybeEntity = Entity | null | undefined;

/** What an element knows of the entity that it gives to its children. */
export interface Scope {
  readonly entity: Entity;
  readonly outer?: Scope;
  /** If it has spawned the entity: whether that is its own no more. */
  readonly isLost?: () => boolean;
  /** If it is for whichever entity has the handle and passes a test, as a query's row is: the test. */
  readonly accepts?: () => boolean;
}

/** A replica's handles are the server's, which says itself when one has gone. */
export const claimOf = (world: WorldReader, entity: Entity): Claim =>
  CLAIM in world ? (world as Claimable)[CLAIM](entity) : { entity, isLost: false, release() {} };

/** The nearest scope that knows whose the handle is. */
export function scopeOf(entity: Entity, innermost: Scope | undefined): Scope | undefined {
  let scope = innermost;
  while (scope && !(scope.entity === entity && (scope.isLost || scope.accepts)))
    scope = scope.outer;
  return scope;
}

/** Follows one handle through restores. */
export class Hold {
  readonly #scope: Scope | undefined;
  readonly #stopRestoring: () => void;
  #stopPolling: (() => void) | undefined;
  #claim: Claim;

  constructor(
    private readonly source: Source,
    readonly entity: Entity,
    scope: Scope | undefined,
    /** Called after each restore, and when the handle is taken up again for another entity. */
    private readonly onChange: (isSameEntity: boolean) => void,
  ) {
    this.#scope = scopeOf(entity, scope);
    this.#stopRestoring = source.world.on("restore", () => this.#restored());
    this.#claim = claimOf(source.world, entity);
  }

  get isLost(): boolean {
    return this.#scope?.isLost?.() ?? this.#claim.isLost;
  }

  /** An `<Entity>` that has spawned anew may have got the same handle. */
  isFor(entity: Entity, scope: Scope | undefined): boolean {
    return entity === this.entity && scopeOf(entity, scope)?.isLost === this.#scope?.isLost;
  }

  release(): void {
    this.#claim.release();
    this.#stopPolling?.();
    unlessDisposed(this.#stopRestoring);
  }

  #restored(): void {
    const { isLost } = this;
    if (isLost && this.#scope?.accepts && !this.#renew()) {
      // The ticks that run again may give the handle out before the row is seen to have gone.
      this.#stopPolling ??= this.source.poller.add(() =>
        unlessDisposed(() => this.#renew() && this.onChange(false)),
      );
    }
    this.onChange(!isLost);
  }

  #renew(): boolean {
    if (!this.#scope?.accepts?.()) return false;
    this.#claim = claimOf(this.source.world, this.entity);
    this.#stopPolling?.();
    this.#stopPolling = undefined;
    return true;
  }
}
