// The entities whose death can leave an observer with nothing to hear.

import type { Observer } from "../../model/observer.js";
import type { Condition, Leaf } from "../../schema/conditions.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Storage } from "../../store/storage.js";

/** A space's target can be replaced, and so is none. */
function targetOf(leaf: Leaf): number {
  const isPair = leaf.test === "pair" && !leaf.info.traits.hidden;
  return isPair || leaf.test === "related" ? leaf.target() : 0;
}

function anchorsOf({ entity = 0 as Entity, target = 0, condition }: Observer): Entity[] {
  const all = [entity, target, ...(condition?.leaves().map(targetOf) ?? [])];
  return all.filter((anchor) => anchor !== 0) as Entity[];
}

export const isAnchored = (observer: Observer): boolean => anchorsOf(observer).length > 0;

/** What a condition says of every entity from now on, if dead targets settle that. */
function verdict(
  isGone: (target: number) => boolean,
  { operator, parts, leaf }: Condition,
): boolean | undefined {
  if (leaf) return targetOf(leaf) && isGone(targetOf(leaf)) ? false : undefined;
  const verdicts = parts.map((part) => verdict(isGone, part));
  const decisive = operator !== "and";
  if (!verdicts.includes(decisive) && verdicts.includes(undefined)) return undefined;
  return verdicts.includes(decisive) === (operator === "or");
}

/** Whether it may still hear of pairs that have outlived their target. */
const hearsOrphans = ({ event, info }: Observer) =>
  info?.traits.onTargetDespawn === "orphan" && event !== "add";

export class Anchors {
  readonly #byEntity = new Map<Entity, Set<Observer>>();
  /** Those that only orphans keep. No index finds these by their target, so they are swept. */
  readonly #ofOrphans = new Set<Observer>();
  #sweepAt = 0;

  constructor(private readonly storage: Storage) {}

  get isEmpty(): boolean {
    return this.#byEntity.size === 0;
  }

  get observers(): Set<Observer> {
    return new Set([...this.#byEntity.values()].flatMap((observers) => [...observers]));
  }

  add(observer: Observer): void {
    for (const anchor of anchorsOf(observer))
      this.#byEntity.set(anchor, (this.#byEntity.get(anchor) ?? new Set<Observer>()).add(observer));
  }

  remove(observer: Observer): void {
    this.#ofOrphans.delete(observer);
    for (const anchor of anchorsOf(observer)) {
      const observers = this.#byEntity.get(anchor);
      if (observers?.delete(observer) && observers.size === 0) this.#byEntity.delete(anchor);
    }
  }

  at(entity: Entity): Iterable<Observer> | undefined {
    return this.#byEntity.get(entity);
  }

  /** Those of these that can hear nothing more, and perhaps some whose last orphan has gone. */
  spent(observers: Iterable<Observer>, isRestored: boolean): Observer[] {
    const { entities } = this.storage;
    // A restore can take a spawn back, and the handle then goes to whatever is spawned next.
    const isGone = (it: number) => (isRestored ? !entities.isAlive(it) : entities.hasDied(it));
    const spent = [...observers].filter((observer) => {
      const { entity, target, condition } = observer;
      if (entity !== undefined && !entities.isAlive(entity)) return true;
      if (condition) return verdict(isGone, condition) === false;
      if (!target || !isGone(target)) return false;
      const stays = hearsOrphans(observer) && entities.hasDied(target);
      if (stays) this.#ofOrphans.add(observer);
      return !stays;
    });
    return this.#ofOrphans.size > this.#sweepAt ? spent.concat(this.#sweep()) : spent;
  }

  #sweep(): Observer[] {
    const { components, entities, mirror } = this.storage;
    const targets = new Map<ComponentInfo, Set<number>>();
    let pairs = 0;
    mirror.sync();
    const spent = [...this.#ofOrphans].filter((observer) => {
      const { info, target } = observer as Required<Observer>;
      if (!targets.has(info)) {
        const { home } = components.stateOf(info);
        targets.set(info, new Set(home.targets(info).subarray(0, mirror.counts[home.id])));
        pairs += mirror.counts[home.id];
      }
      return entities.hasDied(target) && !targets.get(info)?.has(target);
    });
    // So that sweeping costs each death a constant time.
    this.#sweepAt = 2 * (this.#ofOrphans.size - spent.length) + pairs / 16;
    return spent;
  }
}
