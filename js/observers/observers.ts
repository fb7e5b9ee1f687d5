import { layout } from "../native/addon.js";
import type { Hooks, List } from "../native/applier.js";
import type { Differences, Subscription } from "../native/comparison.js";
import type { ComponentState } from "../native/component-state.js";
import type { Storage } from "../native/storage.js";
import { type Item, itemsOf, matches, subjectOf } from "../query/subject.js";
import { DISABLED, SPACE } from "../schema/define.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { Anchors, isAnchored } from "./anchors.js";
import { type Delta, deltasOf } from "./deltas.js";
import { type Call, fire, type ObservedEvent, type Observer } from "./observer.js";
import { ALWAYS, ObserverIndex } from "./observer-index.js";

/** A definition, or `ALWAYS` for all of them. */
type Key = ComponentInfo | typeof ALWAYS;
const NO_COMPONENTS = { has: () => false, inTable: () => [] };

export type Ending = "stopped" | "death";

/** Is told of the observers that depend on an entity. */
export interface Witness {
  made(observer: Observer): void;
  /** One that has ended by a death may still be stopped. */
  ended(observer: Observer, why: Ending): void;
}

/** A world's observers. */
export class Observers implements Hooks {
  witness: Witness | undefined;
  readonly #storage: Storage;
  readonly #index = new ObserverIndex();
  readonly #anchors: Anchors;
  /** How many observers of structural changes concern each definition, or all of them. */
  readonly #concerning = new Map<Key, number>();
  /** What the observers of `"change"` need compared. */
  readonly #compared = new Map<Key, { observers: number; subscriptions: Subscription[] }>();
  #structural = 0;
  #registered = 0;
  #depth = 0;

  constructor(
    storage: Storage,
    /** Told whether any observer depends on an entity, and so whether `forget` must be called. */
    private readonly onAnchors: (areThere: boolean) => void,
  ) {
    this.#storage = storage;
    this.#anchors = new Anchors(storage);
    storage.components.isObserved = (info) => this.hearsAllSpawns || this.#concerning.has(info);
    storage.components.onRegister = (state) => this.#compareToo(ALWAYS, state);
    storage.comparison.onDifferences = (differences) => this.#tellChanges(differences);
  }

  get hearsAllSpawns(): boolean {
    return this.#concerning.has(ALWAYS);
  }

  /** Whether an observer is running. */
  get isTelling(): boolean {
    return this.#depth > 0;
  }

  /** Those that depend on an entity. */
  get anchored(): Iterable<Observer> {
    return this.#anchors.observers;
  }

  add(description: Omit<Observer, "order" | "isActive">): Observer {
    const observer = { ...description, order: this.#registered++, isActive: false };
    if (observer.event === "change") this.#storage.flushIfIdle();
    this.resume(observer);
    if (!isAnchored(observer)) return observer;
    this.witness?.made(observer);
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
    this.#anchors.add(observer);
    this.onAnchors(!this.#anchors.isEmpty);
  }

  /** For its user's call. */
  stop(observer: Observer): void {
    if (isAnchored(observer)) this.witness?.ended(observer, "stopped");
    this.remove(observer);
  }

  remove(observer: Observer): void {
    if (!observer.isActive) return;
    observer.isActive = false;
    this.#count(observer, -1);
    this.#index.remove(observer);
    this.#anchors.remove(observer);
    this.onAnchors(!this.#anchors.isEmpty);
  }

  /** Ends the observers that this entity's death leaves with nothing to hear. */
  forget(entity: Entity): void {
    const observers = this.#anchors.at(entity);
    if (observers !== undefined) this.#endSpent(observers);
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
    this.#storage.walks.hold(() => this.tell(calls));
  }

  untie(entities: readonly Entity[]): void {
    for (const entity of entities)
      for (const observer of this.#index.at(entity)) this.remove(observer);
  }

  /** Ends the observers that the restored state leaves nothing to hear, and tells those of `"restore"`. */
  restored(): void {
    this.#endSpent(this.anchored);
    const calls = this.#index.all.filter(({ event }) => event === "restore");
    this.#storage.walks.hold(() => this.tell(calls.map((it): Call => [it, []])));
  }

  /** Makes the calls, as part of a walk. */
  tell(calls: Call[]): void {
    this.#depth++;
    try {
      fire(this.#storage, calls);
    } finally {
      this.#depth--;
    }
  }

  before(op: number, entities: List, bundles: readonly Packed[]): () => void {
    const [losses, gains]: Call[][] = [[], []];
    const dying = new Set<number>(op === layout.opDespawn ? entities : []);
    for (const delta of deltasOf(this.#storage, op, entities, bundles)) {
      const { entity, gained, lost, fate } = delta;
      for (const item of lost) this.#collect(losses, "remove", entity, item);
      for (const item of gained) this.#collect(gains, "add", entity, item);
      if (gained.some(({ info }) => info === DISABLED))
        this.#collectToggle(gains, "disable", delta);
      if (fate !== "dies" && lost.some(({ info }) => info === DISABLED))
        this.#collectToggle(gains, "enable", delta);
      for (const observer of fate === "dies" ? this.#index.at(entity) : []) {
        if (observer.event === "despawn") losses.push([observer, [entity]]);
      }
      this.#collectQueries(delta, dying, losses, gains);
    }
    this.tell(losses);
    return () => this.tell(gains);
  }

  #endSpent(observers: Iterable<Observer>): void {
    for (const observer of this.#anchors.spent(observers)) {
      this.witness?.ended(observer, "death");
      this.remove(observer);
    }
  }

  #collect(calls: Call[], event: ObservedEvent, entity: Entity, { info, target }: Item): void {
    if (info.traits.hidden) return;
    const rest = target === 0 ? [] : [target];
    const index = this.#index;
    for (const found of [
      index.at(entity),
      index.at(info),
      index.atPair(info, target),
      index.at(ALWAYS),
    ]) {
      for (const observer of found) {
        if (observer.event !== event || (observer.target && observer.target !== target)) continue;
        if (observer.info === info) calls.push([observer, [entity || null, ...rest]]);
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

  #collectQueries(delta: Delta, dying: Set<number>, losses: Call[], gains: Call[]): void {
    const storage = this.#storage;
    const { entity, fate } = delta;
    const observers = this.#index.ofQueries(storage, delta);
    const isAlive = (target: number) => storage.entities.isAlive(target);
    const willLive = (target: number) => isAlive(target) && !dying.has(target);
    for (const observer of observers) {
      const { condition, event } = observer;
      if (condition === undefined) continue;
      const now =
        storage.entities.tableOf(entity) >= 0 &&
        matches(storage, condition, subjectOf(storage, entity), isAlive);
      const was = fate !== "born" && now;
      const will =
        fate === "born"
          ? now
          : fate !== "dies" && matches(storage, condition, delta.after(storage), willLive);
      if (was !== will && will === (event === "enter"))
        (will ? gains : losses).push([observer, [entity]]);
    }
  }

  #tellChanges(differences: Differences): void {
    const calls: Call[] = [];
    for (const [info, found] of differences) {
      for (let at = 0; at < found.length; at += 2) {
        this.#collect(calls, "change", found[at] as Entity, { info, target: found[at + 1] });
      }
    }
    this.tell(calls);
  }

  #concerns({ event, info, condition }: Observer): Key[] {
    if (event === "despawn" || event === "restore") return [];
    if (event === "enable" || event === "disable") return [DISABLED];
    if (condition === undefined) return [info ?? ALWAYS];
    const leaves = condition.leaves();
    const infos = leaves.flatMap((leaf) => ("info" in leaf ? leaf.info : []));
    const isOpenEnded =
      infos.length < leaves.length || matches(this.#storage, condition, NO_COMPONENTS, () => true);
    return isOpenEnded ? [ALWAYS] : [...new Set(infos)];
  }

  #count(observer: Observer, step: number): void {
    const { applier, components } = this.#storage;
    if (observer.event === "restore") return;
    if (observer.event === "change") {
      this.#countCompared(observer.info ?? ALWAYS, step);
      return;
    }
    this.#structural += step;
    applier.hooks = this.#structural > 0 ? this : undefined;
    for (const key of this.#concerns(observer)) {
      const count = (this.#concerning.get(key) ?? 0) + step;
      if (count > 0) this.#concerning.set(key, count);
      else this.#concerning.delete(key);
      if (count !== Math.max(step, 0)) continue;
      for (const { info } of components.byName.values()) components.reconsider(info);
    }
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
