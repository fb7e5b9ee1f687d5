import type { Entity, World } from "../index.js";

/** The handles that one entity has had, oldest first. It is empty once a restore has lost them all. */
export type Lineage = Entity[];

/** Follows entities through undone despawns and restores, for as long as their lineages are held. */
export class Followers {
  readonly #all = new Set<WeakRef<Lineage>>();
  readonly #collected = new FinalizationRegistry((it: WeakRef<Lineage>) => this.#all.delete(it));

  constructor(
    private readonly world: World,
    private readonly successorOf: (entity: Entity) => Entity | undefined,
  ) {}

  follow(entity: Entity): Lineage {
    const lineage = [entity];
    const reference = new WeakRef(lineage);
    this.#all.add(reference);
    this.#collected.register(lineage, reference);
    return lineage;
  }

  newest(lineage: Lineage): Entity | undefined {
    for (;;) {
      const last = lineage.at(-1);
      const next = last && this.successorOf(last);
      if (next === undefined) return last;
      lineage.push(next);
    }
  }

  /** Before the editor forgets its renames. The handles after the live one may go to other entities. */
  restored(): void {
    for (const reference of this.#all) {
      const lineage = reference.deref() ?? [];
      this.newest(lineage);
      lineage.length = lineage.findIndex((entity) => this.world.isAlive(entity)) + 1;
    }
  }
}
