// Which of a scene's entities meet a condition.
import { matches, type Subject } from "../../model/matches.js";
import type { Condition } from "../../schema/conditions.js";
import { asEntities, type EntityArray } from "../../schema/entity.js";
import type { Scene, SceneState } from "./scene.js";
import { slotOf, type Version } from "./versions.js";

function subjectAt(state: SceneState, version: Version): Subject {
  const { infos } = state.versions.layoutOf(version);
  return {
    has: (info, target) => state.has(version, info, target),
    inTable: () => infos.filter(({ storage }) => storage === "table"),
    relations: () => infos.filter(({ kind }) => kind === "relation"),
    targets: (info) => state.targets(version, info),
  };
}

export function versionMatches(state: SceneState, condition: Condition, version: Version): boolean {
  return matches(condition, subjectAt(state, version), {
    isAlive: (entity) => state.isAlive(entity),
    subjectOf: (entity) => subjectAt(state, state.find(entity)),
  });
}

/** A target that every match has a pair with, or 0. */
function requiredTarget({ operator, parts, leaf }: Condition): number {
  if (leaf !== undefined) return "target" in leaf ? leaf.target() : 0;
  return operator === "and" ? (parts.map(requiredTarget).find(Boolean) ?? 0) : 0;
}

/** Entities in an array that may be longer. */
export class List {
  /** Iterations that are going through it, under which it must not be overwritten. */
  iterations = 0;
  /** The position in the change log at which it holds. */
  position = -1;

  constructor(
    readonly room: EntityArray = asEntities(new Float64Array(0)),
    public count = room.length,
  ) {}

  copy(): EntityArray {
    return this.room.slice(0, this.count);
  }

  /** Itself if it can take so many, and otherwise another. */
  withRoomFor(count: number): List {
    const { length } = this.room;
    if (this.iterations === 0 && count <= length && length <= 4 * count + 1024) return this;
    return new List(asEntities(new Float64Array(count + (count >>> 2))));
  }
}

/** The entities that meet a condition, by index. It looks only at those that may have changed. */
export class Matches {
  #now = new List();
  #spare = new List();
  /** For the scene of the past that asked last. */
  #then = new List();
  /** By layout, if nothing else decides. */
  readonly #verdicts: (boolean | undefined)[] | undefined;

  constructor(
    private readonly present: Scene,
    private readonly condition: Condition,
  ) {
    const isOfPairs = condition
      .leaves()
      .some((leaf) => "target" in leaf || ("info" in leaf && leaf.info.kind === "relation"));
    this.#verdicts = isOfPairs ? undefined : [];
  }

  /** It holds until the next call, unless it is being iterated. */
  in(scene: Scene): List {
    const { present } = this;
    if (this.#now.position !== present.structure) {
      const old = this.#now;
      this.#now = this.#listed(present, old, old.position, this.#spare);
      this.#spare = old;
    }
    if (scene.structure === present.structure) return this.#now;
    if (this.#then.position !== scene.structure)
      this.#then = this.#listed(scene, this.#now, scene.structure, this.#then);
    return this.#then;
  }

  accepts(scene: Scene, version: Version): boolean {
    const verdicts = this.#verdicts;
    if (verdicts === undefined) return versionMatches(scene, this.condition, version);
    const { id } = scene.versions.layoutOf(version);
    verdicts[id] ??= versionMatches(scene, this.condition, version);
    return verdicts[id];
  }

  /** `other` differs from the result only in the slots that have changed since `position`. */
  #listed(scene: Scene, other: List, position: number, spare: List): List {
    const accepts = (version: Version) => this.accepts(scene, version);
    const target = requiredTarget(this.condition);
    const logged = target === 0 ? scene.changeLog.since(position) : undefined;
    const { reach } = this.condition;
    const changed = logged && reach > 0 ? this.present.withReferrers(logged, reach) : logged;
    const slots = changed ?? (target === 0 ? scene.slots() : scene.sortedReferrers(target));
    const list = changed
      ? spare.withRoomFor(other.count + changed.length)
      : new List(scene.entities(slots, accepts));
    if (changed !== undefined) {
      list.position = -1;
      list.count = merge(other, changed, (slot) => scene.entityAt(slot, accepts), list.room);
    }
    list.position = scene.structure;
    return list;
  }
}

/** Returns how many it has written. */
function merge(
  { room, count }: List,
  changed: Uint32Array,
  entityAt: (slot: number) => number,
  out: Float64Array,
): number {
  let [from, to] = [0, 0];
  for (let at = 0; at < changed.length; at++) {
    const slot = changed[at];
    while (from < count && slotOf(room[from]) < slot) out[to++] = room[from++];
    if (from < count && slotOf(room[from]) === slot) from++;
    const entity = entityAt(slot);
    if (entity !== 0) out[to++] = entity;
  }
  out.set(room.subarray(from, count), to);
  return to + count - from;
}
