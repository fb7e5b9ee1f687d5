// Which of a scene's entities meet a condition.
import { matches, type Subject } from "../../model/matches.js";
import type { Condition } from "../../schema/conditions.js";
import { asEntities, type EntityArray } from "../../schema/entity.js";
import { type Scene, type SceneState, slotOf, type Version } from "./moment.js";

export function versionMatches(
  moment: SceneState,
  condition: Condition,
  version: Version,
): boolean {
  const subject: Subject = {
    has: (info, target) => moment.row(version, info, target) !== undefined,
    inTable: () => version.infos.filter(({ storage }) => storage === "table"),
    relations: () => version.infos.filter(({ kind }) => kind === "relation"),
  };
  return matches(condition, subject, moment);
}

/** A target that every match has a pair with, or 0. */
function requiredTarget({ operator, parts, leaf }: Condition): number {
  if (leaf !== undefined) return "target" in leaf ? leaf.target() : 0;
  return operator === "and" ? (parts.map(requiredTarget).find(Boolean) ?? 0) : 0;
}

/** Where the slot's entity is in a list that is ordered by slot, or would go. */
function placeOf(slot: number, entities: EntityArray): number {
  let [low, high] = [0, entities.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (slotOf(entities[middle]) < slot) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The entities that meet a condition. It looks only at those that may have changed. */
export class Matches {
  #entities = asEntities(new Float64Array(0));
  #position = -1;

  /** A scene of the past starts from the matches of the `present`. */
  constructor(
    private readonly scene: Scene,
    private readonly condition: Condition,
    private readonly present?: Matches,
  ) {}

  /** By index. The list is never changed in place. */
  get entities(): EntityArray {
    const { scene, present } = this;
    if (this.#position === scene.structure) return this.#entities;
    const target = requiredTarget(this.condition);
    const position = present === undefined ? this.#position : scene.structure;
    const changed = target === 0 ? scene.changeLog.since(position) : undefined;
    this.#entities =
      changed === undefined
        ? scene.entities(target === 0 ? scene.slots() : scene.referrers(target), this.#accepts)
        : this.#patched(present?.entities ?? this.#entities, changed);
    this.#position = scene.structure;
    return this.#entities;
  }

  readonly #accepts = (version: Version) => versionMatches(this.scene, this.condition, version);

  #patched(old: EntityArray, slots: Uint32Array): EntityArray {
    const edits = [];
    let { length } = old;
    for (const slot of slots) {
      const place = placeOf(slot, old);
      const was = place < old.length && slotOf(old[place]) === slot ? old[place] : 0;
      const version = this.scene.entityAt(slot);
      const is = version !== undefined && this.#accepts(version) ? version.handle : 0;
      if (is === was) continue;
      edits.push({ place, was, is });
      length += Math.sign(is) - Math.sign(was);
    }
    if (edits.length === 0) return old;
    const entities = new Float64Array(length);
    let [from, to] = [0, 0];
    for (const { place, was, is } of edits) {
      while (from < place) entities[to++] = old[from++];
      if (was !== 0) from++;
      if (is !== 0) entities[to++] = is;
    }
    while (from < old.length) entities[to++] = old[from++];
    return asEntities(entities);
  }
}
