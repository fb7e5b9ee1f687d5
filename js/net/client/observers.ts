// A replica's observers.

import type { Call, Observable, Observer, ObserverDescription } from "../../model/observer.js";
import type { EcsError } from "../../schema/errors/index.js";
import { failure } from "../../schema/errors/index.js";
import type { ComponentInfo } from "../../schema/info.js";
import { checkTarget } from "../../schema/relations.js";
import type { Shape } from "../../schema/shape.js";
import { ownInfo } from "./definitions.js";
import type { Update } from "./history.js";
import { News } from "./news.js";
import type { Present } from "./present.js";
import { SceneQuery } from "./query.js";

export class Observers implements Observable {
  readonly name = "replica";
  readonly events = ["add", "remove", "change", "enter", "exit", "despawn", "restore"] as const;
  readonly exitReason = ["changed"];
  serial = 0;
  readonly ofQueries = new Set<Observer>();
  readonly byEntity = new Map<number, Set<Observer>>();
  readonly #ofRestores = new Set<Observer>();
  #made = 0;
  #firing = 0;

  constructor(private readonly present: Present) {}

  get isFiring(): boolean {
    return this.#firing > 0;
  }

  /** It may still come into view. */
  readonly checkEntity = checkTarget;

  checkDefinition(info: ComponentInfo): void {
    ownInfo(this.present.definitions, info);
  }

  shapeOf(query: unknown): Shape | undefined {
    return SceneQuery.shapeOf(query, this.present);
  }

  add(description: ObserverDescription): Observer {
    const observer = { ...description, order: this.#made++, isActive: true };
    const { condition, entity = 0, event } = observer;
    if (event === "restore") this.#ofRestores.add(observer);
    else if (condition) this.ofQueries.add(observer);
    else
      this.byEntity.set(entity, (this.byEntity.get(entity) ?? new Set<Observer>()).add(observer));
    return observer;
  }

  stop(observer: Observer): void {
    const tied = this.byEntity.get(observer.entity ?? 0);
    observer.isActive = false;
    for (const all of [this.#ofRestores, this.ofQueries, tied]) all?.delete(observer);
    if (tied?.size === 0) this.byEntity.delete(observer.entity ?? 0);
  }

  tellNow(calls: () => Call[]): void {
    if (!this.isFiring) this.serial++;
    const [error] = this.#fire(calls());
    if (error !== undefined) throw error;
  }

  /**
   * Tells of an update around its `commit`, which gives the tilemaps that have changed. An observer
   * that throws stops nothing.
   */
  announce(update: Update, commit: () => ReadonlySet<ComponentInfo>): void {
    const isHeard = this.ofQueries.size + this.byEntity.size > 0;
    let news = isHeard ? new News(this, this.present, update) : undefined;
    const made = this.#made;
    this.serial++;
    const errors = this.#fire(news?.before ?? []);
    // An observer that was added just now has seen the old state, and must hear of the new.
    if (this.#made !== made) news = new News(this, this.present, update);
    const tilemaps = commit();
    for (const it of this.byEntity.get(0) ?? [])
      if (it.info && tilemaps.has(ownInfo(this.present.definitions, it.info)))
        news?.after.push([it, [null]]);
    for (const entity of news?.despawned ?? []) this.byEntity.delete(entity);
    errors.push(...this.#fire(news?.after ?? []));
    if (update.isFresh) errors.push(...this.#fire([...this.#ofRestores].map((it) => [it, []])));
    if (errors.length > 0) throw errors[0];
  }

  /** Returns the first error, if there was one. */
  #fire(calls: Call[]): EcsError[] {
    const errors: EcsError[] = [];
    calls.sort(([a], [b]) => a.order - b.order);
    this.#firing++;
    for (const [{ isActive, callback, label }, parameters] of calls) {
      try {
        if (isActive) callback(...parameters);
      } catch (cause) {
        errors[0] ??= failure("OBSERVER_FAILED", label, cause);
      }
    }
    this.#firing--;
    return errors;
  }
}
