import type { Observer } from "../../model/observer.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Storage } from "../../store/storage.js";
import type { Item } from "../../store/subject.js";
import type { Delta } from "./deltas.js";

export const ALWAYS = null;
type Key = Entity | ComponentInfo | string | typeof ALWAYS;
const NO_OBSERVERS: ReadonlySet<Observer> = new Set();
const pairKey = (info: ComponentInfo, target: number) => `${info.id} ${target}`;

/** The one pair without which an entity is nothing to this observer. */
function neededPair({ event, info, target, condition }: Observer): Item | undefined {
  if (info && target)
    return event === "enable" || event === "disable" ? undefined : { info, target };
  for (const { leaf } of condition?.parts ?? []) {
    // A space's target can be replaced.
    if (leaf?.test !== "pair" || !leaf.info.traits.exclusive || leaf.info.traits.hidden) continue;
    return { info: leaf.info.first, target: leaf.target() };
  }
  return undefined;
}

/** Finds the observers that a change may concern, so that one for each entity or parent costs little. */
export class ObserverIndex {
  readonly #byKey = new Map<Key, Set<Observer>>();
  readonly #keys = new Map<Observer, Key[]>();
  /** The relations by whose pairs observers of queries have been filed. */
  readonly #relations = new Set<ComponentInfo>();

  add(observer: Observer, concerns: Key[]): void {
    const pair = neededPair(observer);
    const narrow = observer.entity ?? (pair && pairKey(pair.info, pair.target));
    const keys = narrow === undefined ? concerns : [narrow];
    if (pair && observer.condition) this.#relations.add(pair.info);
    this.#keys.set(observer, keys);
    for (const key of keys)
      this.#byKey.set(key, (this.#byKey.get(key) ?? new Set<Observer>()).add(observer));
  }

  remove(observer: Observer): void {
    for (const key of this.#keys.get(observer) ?? []) {
      this.#byKey.get(key)?.delete(observer);
      if (this.#byKey.get(key)?.size === 0) this.#byKey.delete(key);
    }
    this.#keys.delete(observer);
  }

  get all(): Observer[] {
    return [...this.#keys.keys()];
  }

  at(key: Key): ReadonlySet<Observer> {
    return this.#byKey.get(key) ?? NO_OBSERVERS;
  }

  atPair(info: ComponentInfo, target: number): ReadonlySet<Observer> {
    return target === 0 ? NO_OBSERVERS : this.at(pairKey(info, target));
  }

  /** At least those whose query the entity may enter or leave. */
  ofQueries({ components }: Storage, { entity, gained, lost, orphaned }: Delta): Set<Observer> {
    const keys = new Set<Key>([ALWAYS]);
    for (const { info, target } of [...gained, ...lost, ...orphaned]) {
      keys.add(info.first);
      if (this.#relations.has(info.first)) keys.add(pairKey(info, target));
    }
    for (const info of this.#relations)
      keys.add(pairKey(info, components.stateOf(info).targetOf(entity)));
    return new Set([...keys].flatMap((key) => [...this.at(key)]));
  }
}
