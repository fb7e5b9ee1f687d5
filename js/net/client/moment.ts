// What a replica holds at one time: now, after the packet being applied, or in the past.
import { asEntities, type EntityArray, INDEXES } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Row } from "./fields.js";

export const slotOf = (entity: number): number => (entity & (INDEXES - 1)) + 1;
/** The slot that carries the singletons. */
export const SINGLETONS = 0;

/** A source's pairs by target, oldest first, also those whose target is out of view. */
export type Pairs = ReadonlyMap<number, Row>;

/** A slot's contents from one tick on. A packet makes new ones, so it can fail half way. */
export class Version {
  /** Those that it replaced, as far back as the history goes. */
  previous: Version | undefined = undefined;

  constructor(
    readonly slot: number,
    /** 0 if the slot is empty. */
    readonly handle: number,
    readonly tick: number,
    /** The last tick that it was teleported in, or -1. */
    readonly jumpTick: number,
    /** The same list for as long as no part comes or goes. */
    readonly infos: readonly ComponentInfo[],
    readonly data: readonly (Row | Pairs)[],
  ) {}
}

const NO_PAIRS: Pairs = new Map();

export function partOf({ infos, data }: Version, info: ComponentInfo): Row | Pairs | undefined {
  for (let at = 0; at < infos.length; at++) if (infos[at] === info) return data[at];
  return undefined;
}

export const pairsOf = (version: Version, relation: ComponentInfo): Pairs =>
  (partOf(version, relation) as Pairs | undefined) ?? NO_PAIRS;

/** Enough to tell whether an entity matches a query. */
export abstract class SceneState {
  /** It may be that of an empty slot. */
  abstract at(slot: number): Version | undefined;

  find(entity: unknown): Version | undefined {
    if (typeof entity !== "number" || entity < INDEXES) return undefined;
    const version = this.at(slotOf(entity));
    return version?.handle === entity ? version : undefined;
  }

  isAlive(entity: unknown): boolean {
    return this.find(entity) !== undefined;
  }

  /** For a relation, `target` picks one pair, and 0 the oldest. A pair needs its target in view. */
  row(version: Version, info: ComponentInfo, target: number): Row | undefined {
    if (info.kind !== "relation") return partOf(version, info) as Row | undefined;
    const chosen = target || this.firstTarget(version, info);
    return this.isAlive(chosen) ? pairsOf(version, info).get(chosen) : undefined;
  }

  /** 0 for none. */
  firstTarget(version: Version, relation: ComponentInfo): number {
    for (const target of pairsOf(version, relation).keys()) if (this.isAlive(target)) return target;
    return 0;
  }

  targets(version: Version, relation: ComponentInfo): number[] {
    return [...pairsOf(version, relation).keys()].filter((target) => this.isAlive(target));
  }
}

/** A moment whose entities can be listed. */
export abstract class Scene extends SceneState {
  abstract readonly definitions: Definitions;
  /** The present's, also in a scene of the past. */
  abstract readonly changeLog: ChangeLog;
  /** Its position in the change log, which moves when any entity, part or pair comes or goes. */
  abstract readonly structure: number;
  /** It moves when anything changes. */
  abstract readonly revision: number;

  /** Some may be empty. */
  abstract slots(): Iterable<number>;
  /** At least the slots that have a pair with this target. */
  abstract referrers(target: number): Iterable<number>;

  entityAt(slot: number): Version | undefined {
    const version = slot === SINGLETONS ? undefined : this.at(slot);
    return version?.handle ? version : undefined;
  }

  /** The entities in these slots, by index. */
  entities(slots: Iterable<number>, accepts: (version: Version) => boolean): EntityArray {
    const found = [];
    for (const slot of slots) {
      const version = this.entityAt(slot);
      if (version !== undefined && accepts(version)) found.push(version);
    }
    found.sort((a, b) => a.slot - b.slot);
    return asEntities(new Float64Array(found.map(({ handle }) => handle)));
  }
}
