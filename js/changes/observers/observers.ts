// Observers live in TypeScript. A change to an observed component leaves the fast path: its effect
// on each entity is worked out first, so that observers of a loss run while the data is there.
import { layout } from "../../host/addon.js";
import { matches } from "../../model/matches.js";
import type { Call, ObservedEvent, Observer, ObserverDescription } from "../../model/observer.js";
import type { Condition } from "../../schema/conditions.js";
import { DISABLED, SPACE } from "../../schema/define.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo, Packed } from "../../schema/info.js";
import type { ComponentState } from "../../store/component-state.js";
import type { Differences, List, Listener } from "../../store/listeners.js";
import { type Item, itemsOf } from "../../store/subject.js";
import type { Subscription } from "../comparison.js";
import type { TrackedStorage } from "../tracked-storage.js";
import { Anchors, isAnchored } from "./anchors.js";
import { Crossings } from "./crossings.js";
import { type Delta, deltasOf } from "./deltas.js";
import { fire } from "./fire.js";
import { ALWAYS, ObserverIndex } from "./observer-index.js";

/** A definition, or `ALWAYS` for all of them. */
type Key = ComponentInfo | typeof ALWAYS;
const NO_COMPONENTS = {
  has: () => false,
  inTable: () => [],
  relations: () => [],
  targets: () => [],
};
const matchesBare = (condition: Condition) =>
  matches(condition, NO_COMPONENTS, { isAlive: () => true, subjectOf: () => NO_COMPONENTS });

/** A world's observers. */
export class Observers {
  readonly #storage: TrackedStorage;
  readonly #index = new ObserverIndex();
  readonly #anchors: Anchors;
  /** What the observers of `"change"` need compared. */
  readonly #compared = new Map<Key, { observers: number; subscriptions: Subscription[] }>();
  /** Those of queries that a change to another entity can concern. */
  readonly #ofTargets = new Set<Observer>();
  #structural = 0;
  #registered = 0;
  /** These two listen only while they must, since changes are faster without. */
  readonly #ofStructure: Listener = {
    changing: (op, entities, bundles, afterwards) =>
      afterwards.push(this.#before(op, entities, bundles)),
  };
  readonly #ofDeaths: Listener = {
    despawned: (entity) => {
      const observers = this.#anchors.at(entity);
      if (observers !== undefined) this.#endSpent(observers);
    },
  };

  constructor(storage: TrackedStorage) {
    this.#storage = storage;
    this.#anchors = new Anchors(storage);
    storage.listeners.add({
      registered: (info) => this.#compareToo(ALWAYS, storage.components.stateOf(info)),
      compared: (differences) => this.#tellChanges(differences),
    });
  }

  /** Those that depend on an entity. */
  get anchored(): Iterable<Observer> {
    return this.#anchors.observers;
  }

  add(description: ObserverDescription): Observer {
    const observer = { ...description, order: this.#registered++, isActive: false };
    if (observer.event === "change") this.#storage.comparison.flushIfIdle();
    this.resume(observer);
    if (!isAnchored(observer)) return observer;
    this.#storage.tell.observerMade?.(observer);
    this.#endSpent([observer]);
    return observer;
  }

  /** It keeps its place in the order. */
  resume(observer: Observer): void {
    if (observer.isActive) return;
    // The journal's last record must not be repeated behind the new observer's back.
    this.#storage.mirror.sync();
    this.#count(observer, 1);
    observer.isActive = true;
    this.#index.add(observer, this.#concerns(observer));
    if (observer.condition?.reach) this.#ofTargets.add(observer);
    this.#anchors.add(observer);
    this.#storage.listeners.toggle(this.#ofDeaths, !this.#anchors.isEmpty);
  }

  /** For its user's call. */
  stop(observer: Observer): void {
    if (isAnchored(observer)) this.#storage.tell.observerEnded?.(observer, "stopped");
    this.remove(observer);
  }

  remove(observer: Observer): void {
    if (!observer.isActive) return;
    observer.isActive = false;
    this.#count(observer, -1);
    this.#index.remove(observer);
    this.#ofTargets.delete(observer);
    this.#anchors.remove(observer);
    this.#storage.listeners.toggle(this.#ofDeaths, !this.#anchors.isEmpty);
  }

  tiedEntities(): Entity[] {
    return [...new Set([...this.anchored].flatMap(({ entity }) => entity ?? []))];
  }

  /**
   * For entities that a restore is about to end: their own observers hear of it as of a despawn. Those
   * of transient components stay, to hear when these are removed.
   */
  tellOfEnd(entities: readonly Entity[]): void {
    const calls: Call[] = [];
    for (const entity of entities) {
      const own: Call[] = [];
      const saved = itemsOf(this.#storage, entity).filter(({ info }) => !info.traits.transient);
      for (const item of saved) this.#collect(own, "remove", entity, item);
      for (const observer of this.#index.at(entity))
        if (observer.event === "despawn") own.push([observer, [entity]]);
      calls.push(...own.filter(([observer]) => observer.entity === entity));
    }
    this.#storage.commandBuffer.hold(() => fire(this.#storage, calls));
  }

  untie(entities: readonly Entity[]): void {
    for (const entity of entities)
      for (const observer of this.#index.at(entity)) this.remove(observer);
  }

  /** Ends the observers that the restored state leaves nothing to hear, and tells those of `"restore"`. */
  restored(): void {
    this.#endSpent(this.anchored, true);
    const calls = this.#index.all.flatMap((it): Call[] =>
      it.event === "restore" ? [[it, []]] : [],
    );
    this.#storage.commandBuffer.hold(() => fire(this.#storage, calls));
  }

  #before(op: number, entities: List, bundles: readonly Packed[]): () => void {
    const [losses, gains]: Call[][] = [[], []];
    const deltas = deltasOf(this.#storage, op, entities, bundles);
    let crossings: Crossings | undefined;
    const ask = (observer: Observer, condition: Condition, entity: Entity) => {
      crossings ??= new Crossings(this.#storage, deltas);
      if (crossings.of(entity, condition) === observer.event)
        (observer.event === "enter" ? gains : losses).push([observer, [entity]]);
    };
    for (const delta of deltas) {
      const { entity, gained, lost, fate } = delta;
      for (const item of lost) this.#collect(losses, "remove", entity, item);
      for (const item of gained) this.#collect(gains, "add", entity, item);
      if (gained.some(({ info }) => info === DISABLED))
        this.#collectToggle(gains, "disable", delta);
      if (fate !== "dies" && lost.some(({ info }) => info === DISABLED))
        this.#collectToggle(gains, "enable", delta);
      for (const observer of fate === "dies" ? this.#index.at(entity) : [])
        if (observer.event === "despawn") losses.push([observer, [entity]]);
      for (const observer of this.#index.ofQueries(this.#storage, delta))
        if (observer.condition?.reach === 0) ask(observer, observer.condition, entity);
    }
    for (const observer of this.#ofTargets) {
      const condition = observer.condition as Condition;
      crossings ??= new Crossings(this.#storage, deltas);
      for (const entity of crossings.concerned(condition)) ask(observer, condition, entity);
    }
    fire(this.#storage, losses);
    return () => fire(this.#storage, gains);
  }

  #endSpent(observers: Iterable<Observer>, isRestored = false): void {
    for (const observer of this.#anchors.spent(observers, isRestored)) {
      this.#storage.tell.observerEnded?.(observer, "death");
      this.remove(observer);
    }
  }

  #collect(calls: Call[], event: ObservedEvent, entity: Entity, { info, target }: Item): void {
    if (info.traits.hidden) return;
    const rest = target === 0 ? [] : [target];
    const index = this.#index;
    for (const found of [
      index.at(entity),
      index.at(info.first),
      index.atPair(info, target),
      index.at(ALWAYS),
    ]) {
      for (const observer of found) {
        if (observer.event !== event || (observer.target && observer.target !== target)) continue;
        if (observer.info === info.first) calls.push([observer, [entity || null, ...rest]]);
        else if (observer.info === undefined && info.isCarried) {
          calls.push([observer, [entity, info.definition, ...rest]]);
        }
      }
    }
  }

  #collectToggle(calls: Call[], event: ObservedEvent, delta: Delta): void {
    const subject = delta.after(this.#storage);
    if (this.#storage.components.byName.has(SPACE.name) && subject.has(SPACE, 0)) return;
    for (const observer of [...this.#index.at(delta.entity), ...this.#index.at(DISABLED)]) {
      const { info, target = 0 } = observer;
      if (observer.event === event && (!info || subject.has(info, target)))
        calls.push([observer, [delta.entity]]);
    }
  }

  #tellChanges(differences: Differences): void {
    const calls: Call[] = [];
    for (const [info, found] of differences) {
      for (let at = 0; at < found.length; at += 2) {
        this.#collect(calls, "change", found[at] as Entity, { info, target: found[at + 1] });
      }
    }
    fire(this.#storage, calls);
  }

  #concerns({ event, info, condition }: Observer): Key[] {
    if (event === "despawn" || event === "restore") return [];
    if (event === "enable" || event === "disable") return [DISABLED];
    if (condition === undefined) return [info ?? ALWAYS];
    const leaves = condition.leaves();
    const infos = leaves.flatMap((leaf) => ("info" in leaf ? leaf.info.first : []));
    const isOpenEnded =
      infos.length < leaves.length ||
      matchesBare(condition) ||
      leaves.some((leaf) => leaf.test === "withTarget" && matchesBare(leaf.terms));
    return isOpenEnded ? [ALWAYS] : [...new Set(infos)];
  }

  #count(observer: Observer, step: number): void {
    const { components, listeners } = this.#storage;
    if (observer.event === "restore") return;
    if (observer.event === "change") {
      this.#countCompared(observer.info ?? ALWAYS, step);
      return;
    }
    this.#structural += step;
    listeners.toggle(this.#ofStructure, this.#structural > 0);
    for (const key of this.#concerns(observer)) components.countObserver(key, step);
  }

  #countCompared(key: ComponentInfo | typeof ALWAYS, step: number): void {
    const { comparison, components } = this.#storage;
    const entry = this.#compared.get(key) ?? { observers: 0, subscriptions: [] };
    const isNew = !this.#compared.has(key);
    const states = key === ALWAYS ? [...components.byName.values()] : [components.stateOf(key)];
    entry.observers += step;
    this.#compared.set(key, entry);
    if (isNew) for (const state of states) this.#compareToo(key, state);
    if (entry.observers > 0) return;
    this.#compared.delete(key);
    for (const subscription of entry.subscriptions) comparison.unsubscribe(subscription);
  }

  #compareToo(key: Key, state: ComponentState): void {
    const { isCarried, traits } = state.info;
    if (key === ALWAYS && (!isCarried || traits.hidden)) return;
    const entry = this.#compared.get(key);
    entry?.subscriptions.push(this.#storage.comparison.subscribe(state, layout.interestCompared));
  }
}
