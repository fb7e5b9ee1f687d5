// What a replica holds at one time: now, after the packet being applied, or in the past.
import type { Blender } from "../../model/blend.js";
import { asEntities, type EntityArray, INDEXES } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Raw, Row } from "./fields.js";
import type { Pairs, Part } from "./layouts.js";
import { NONE, SINGLETONS, slotOf, type Version, type Versions, WORDS } from "./versions.js";

const NO_PAIRS: Pairs = new Map();

/** Enough to tell whether an entity matches a query. */
export abstract class SceneState {
  constructor(readonly versions: Versions) {}

  /** It may be that of an empty slot. */
  abstract at(slot: number): Version;

  find(entity: unknown): Version {
    if (typeof entity !== "number" || entity < INDEXES) return NONE;
    const version = this.at(slotOf(entity));
    return this.versions.handleOf(version) === entity ? version : NONE;
  }

  isAlive(entity: unknown): boolean {
    return this.find(entity) !== NONE;
  }

  /** For a relation, `target` picks one pair, and 0 any. A pair needs its target in view. */
  has(version: Version, info: ComponentInfo, target: number): boolean {
    if (info.kind === "relation") return this.#pair(version, info, target) !== undefined;
    return this.versions.layoutOf(version).partOf(info) !== undefined;
  }

  /** As it came. With a `target` of 0, a relation gives its oldest pair. */
  row(version: Version, info: ComponentInfo, target: number): Row | undefined {
    if (info.kind === "relation") return this.#pair(version, info, target);
    const part = this.versions.layoutOf(version).partOf(info);
    return part?.fields.map((_, position) => this.raw(version, part, position));
  }

  /** One field of a part that is no relation, as it came. */
  raw(version: Version, { form, fields, places }: Part, position: number): Raw {
    const field = fields[position];
    if (field === undefined) return form.defaults[position];
    if (field.words === 0) return this.versions.blobsOf(version)[places[position]] as Raw;
    return field.rawAt(this.versions.cells, version + WORDS + places[position]);
  }

  /** 0 for none. */
  firstTarget(version: Version, relation: ComponentInfo): number {
    for (const target of this.#pairs(version, relation).keys())
      if (this.isAlive(target)) return target;
    return 0;
  }

  targets(version: Version, relation: ComponentInfo): number[] {
    return [...this.#pairs(version, relation).keys()].filter((target) => this.isAlive(target));
  }

  #pairs(version: Version, relation: ComponentInfo): Pairs {
    const part = this.versions.layoutOf(version).partOf(relation);
    return part ? (this.versions.blobsOf(version)[part.firstBlob] as Pairs) : NO_PAIRS;
  }

  #pair(version: Version, relation: ComponentInfo, target: number): Row | undefined {
    const chosen = target || this.firstTarget(version, relation);
    return this.isAlive(chosen) ? this.#pairs(version, relation).get(chosen) : undefined;
  }
}

/** A state whose entities can be listed, and whose values may be on their way to later ones. */
export abstract class Scene extends SceneState {
  abstract readonly definitions: Definitions;
  abstract readonly blender: Blender;
  /** The present's, also in a scene of the past. */
  abstract readonly changeLog: ChangeLog;
  /** Its position in the change log, which moves when any entity, part or pair comes or goes. */
  abstract readonly structure: number;
  /** It moves when anything changes. */
  abstract readonly revision: number;
  /** The version towards which the last that `at` gave is blended, if any, and how far. */
  later: Version = NONE;
  readonly share = new Float64Array(1);

  /** Ascending. Some may be empty. */
  abstract slots(): Iterable<number>;
  /** At least the slots that have a pair with this target. */
  abstract referrers(target: number): Iterable<number>;

  /** 0 for none. */
  entityAt(slot: number, accepts: (version: Version) => boolean): number {
    const version = slot === SINGLETONS ? NONE : this.at(slot);
    const entity = this.versions.handleOf(version);
    return entity !== 0 && accepts(version) ? entity : 0;
  }

  /** The entities in these slots, in their order. */
  entities(slots: Iterable<number>, accepts: (version: Version) => boolean): EntityArray {
    const found = [];
    for (const slot of slots) {
      const entity = this.entityAt(slot, accepts);
      if (entity !== 0) found.push(entity);
    }
    return asEntities(new Float64Array(found));
  }

  /** These slots, and those from which at most `reach` pairs lead to one of them. Ascending. */
  withReferrers(slots: Iterable<number>, reach: number): Uint32Array {
    const all = new Set(slots);
    for (let hop = 0, edge = [...all]; hop < reach; hop++) {
      const found = edge.flatMap((slot) => [
        ...this.referrers(this.versions.handleOf(this.at(slot))),
      ]);
      edge = found.filter((slot) => all.size < all.add(slot).size);
    }
    return Uint32Array.from(all).sort();
  }

  /** Ascending. */
  sortedReferrers(target: number): Uint32Array {
    return Uint32Array.from(this.referrers(target)).sort();
  }

  /** As `row`, with floats as they are at the scene's time. */
  blendedRow(version: Version, info: ComponentInfo, target: number): Row | undefined {
    const chosen = info.kind === "relation" ? target || this.firstTarget(version, info) : 0;
    const row = this.row(version, info, chosen);
    this.at(this.versions.slotOf(version));
    const [{ later }, [share]] = [this, this.share];
    const next = later === NONE ? undefined : this.row(later, info, chosen);
    if (row === undefined || next === undefined) return row;
    return info.fields.map((field, at) => this.blender.between(field, row[at], next[at], share));
  }
}
