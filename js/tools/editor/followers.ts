import type { Entity, World } from "../../index.js";
import type { Claim } from "../../schema/claim.js";
import { partsOf } from "../../world/world.js";
import type { Renames } from "./patch.js";

/** On the handles that one entity has had, oldest first. It is empty once a restore has lost them all. */
type Claims = Claim[];

/** Follows entities through undone despawns and restores. */
export class Followers {
  readonly #all = new Set<Claims>();
  readonly #collected = new FinalizationRegistry((claims: Claims) => {
    this.#all.delete(claims);
    for (const claim of claims) claim.release();
  });

  constructor(
    private readonly world: World,
    private readonly successorOf: (entity: Entity) => Entity | undefined,
  ) {}

  /** Returns the way to ask for the entity's newest handle, and follows it while that is held. */
  follow(entity: Entity): () => Entity | undefined {
    const claims: Claims = [];
    for (let next: Entity | undefined = entity; next; next = this.successorOf(next))
      claims.push(this.#claim(next));
    const newest = () => claims.at(-1)?.entity;
    this.#all.add(claims);
    this.#collected.register(newest, claims);
    return newest;
  }

  rename(renames: Renames): void {
    for (const claims of this.#all) {
      const successor = renames.get(claims.at(-1)?.entity ?? null);
      if (successor !== undefined) claims.push(this.#claim(successor));
    }
  }

  restored(): void {
    for (const claims of this.#all) {
      const live = claims.findIndex(({ isLost }) => !isLost);
      for (const claim of claims.splice(live + 1)) claim.release();
      // The earlier handles are dead, but were this entity's in the past that another restore may bring.
      for (let at = 0; at < live; at++) claims[at] = this.#claim(claims[at].entity);
    }
  }

  #claim(entity: Entity): Claim {
    return partsOf(this.world).timeline.travel.lineage.claim(entity);
  }
}
