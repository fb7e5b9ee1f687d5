// Which entities a structural change takes into a query, or out of it.
import { matches, type Others } from "../../model/matches.js";
import type { Condition } from "../../schema/conditions.js";
import type { Entity } from "../../schema/entity.js";
import { lookUp } from "../../store/pairs.js";
import type { Storage } from "../../store/storage.js";
import { othersIn } from "../../store/subject.js";
import type { Delta } from "./deltas.js";

/** A world just before a change, and just after it. */
export class Crossings {
  readonly #before: Others;
  readonly #after: Others;
  #byEntity: Map<number, Delta> | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly deltas: readonly Delta[],
  ) {
    const now = othersIn(storage);
    this.#before = {
      isAlive: now.isAlive,
      subjectOf: (it) => (this.#deltaOf(it)?.fate === "born" ? undefined : now.subjectOf(it)),
    };
    this.#after = {
      isAlive: (it) => now.isAlive(it) && this.#deltaOf(it as number)?.fate !== "dies",
      subjectOf: (it) => {
        const delta = this.#deltaOf(it);
        if (delta === undefined || delta.fate === "born") return now.subjectOf(it);
        return delta.fate === "dies" ? undefined : delta.after(storage);
      },
    };
  }

  /** Nothing if the entity matches both before and after, or neither. */
  of(entity: Entity, condition: Condition): "enter" | "exit" | undefined {
    const [did, will] = [this.#before, this.#after].map((others) => {
      const subject = others.subjectOf(entity);
      return subject !== undefined && matches(condition, subject, others);
    });
    return did === will ? undefined : will ? "enter" : "exit";
  }

  /** The entities that change, and the sources of each target that comes to match or ceases to. */
  concerned(condition: Condition): Set<Entity> {
    const all = new Set(this.deltas.map(({ entity }) => entity));
    for (const leaf of condition.ownLeaves()) {
      if (leaf.test !== "withTarget") continue;
      for (const target of this.concerned(leaf.terms)) {
        if (this.of(target, leaf.terms) === undefined) continue;
        for (const source of lookUp(this.storage, "sources", target, leaf.info)) all.add(source);
      }
    }
    return all;
  }

  #deltaOf(entity: number): Delta | undefined {
    const { deltas } = this;
    if (deltas.length === 1) return deltas[0].entity === entity ? deltas[0] : undefined;
    this.#byEntity ??= new Map(deltas.map((delta) => [delta.entity, delta]));
    return this.#byEntity.get(entity);
  }
}
