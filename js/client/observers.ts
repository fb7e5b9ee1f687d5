// A replica's observers.
import { checkFunction, checkOptions, expected, failure, show } from "../schema/check.js";
import { carriedAccess } from "../schema/conditions.js";
import { INDEXES } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { findInfo } from "../schema/info.js";
import { checkTarget } from "../schema/relations.js";
import { ANY } from "../schema/types.js";
import { refuseTwin } from "./definitions.js";
import { type Call, News, type Observer } from "./news.js";
import type { Present, Update } from "./present.js";
import { SceneQuery } from "./query.js";

const EVENTS = ["add", "remove", "change", "enter", "exit", "despawn", "restore"];

function definitionOf(event: string, subject: unknown): Partial<Observer> {
  if (subject === ANY) return {};
  const own = findInfo(subject);
  if (own?.kind === "singleton" && event === "change") return { info: own };
  const access = carriedAccess(subject);
  if (access !== undefined) return { info: access.info, target: access.target };
  const singleton = event === "change" ? "a singleton, " : "";
  throw expected(`"${event}" takes a component, a tag, a relation, ${singleton}or ANY`, subject);
}

export class Observers {
  readonly ofQueries = new Set<Observer>();
  readonly byEntity = new Map<number, Set<Observer>>();
  readonly #ofRestores = new Set<Observer>();
  #made = 0;
  #firing = 0;

  constructor(private readonly present: Present) {}

  get isFiring(): boolean {
    return this.#firing > 0;
  }

  on(event: string, subject: unknown, given: unknown, options: unknown = {}): () => void {
    if (!EVENTS.includes(event)) {
      throw expected(`a replica's event must be one of ${EVENTS.join(", ")}`, event);
    }
    const callback = (event === "restore" ? subject : given) as Observer["callback"];
    checkFunction(callback, "an observer");
    const about = event === "restore" ? "" : ` on ${subject === ANY ? "ANY" : show(subject)}`;
    const label = `the observer ${callback.name ? `${callback.name} ` : ""}of "${event}"${about}`;
    const base = { order: this.#made++, event, callback, label, isActive: true };
    if (event === "restore") return this.#add(base, this.#ofRestores);
    if (event === "enter" || event === "exit") return this.#onQuery(base, subject, options);

    checkOptions(options, `on("${event}")`, event === "despawn" ? [] : ["entity"]);
    const tied = event === "despawn" ? subject : options.entity;
    if (event === "despawn" || tied !== undefined) checkTarget(tied, `on("${event}")`);
    const entity = (tied as number | undefined) ?? 0;
    const observer = { ...base, ...(event === "despawn" ? {} : definitionOf(event, subject)) };
    if (observer.info !== undefined) refuseTwin(this.present.definitions, observer.info);
    const all = this.byEntity.get(entity) ?? new Set();
    this.byEntity.set(entity, all);
    const stop = this.#add(observer, all);
    return () => {
      stop();
      if (this.byEntity.get(entity)?.size === 0) this.byEntity.delete(entity);
    };
  }

  /** Tells of an update around its `commit`. An observer that throws stops nothing. */
  announce(update: Update, commit: () => void): void {
    const isHeard = this.ofQueries.size + this.byEntity.size > 0;
    let news = isHeard ? new News(this, this.present, update) : undefined;
    const made = this.#made;
    const errors = this.#fire(news?.before ?? []);
    // An observer that was added just now has seen the old state, and must hear of the new.
    if (this.#made !== made) news = new News(this, this.present, update);
    commit();
    for (const entity of news?.despawned ?? []) this.byEntity.delete(entity);
    errors.push(...this.#fire(news?.after ?? []));
    if (update.isFresh) errors.push(...this.#fire([...this.#ofRestores].map((it) => [it, []])));
    if (errors.length > 0) throw errors[0];
  }

  #add(observer: Observer, all: Set<Observer>): () => void {
    all.add(observer);
    return () => {
      observer.isActive = false;
      all.delete(observer);
    };
  }

  #onQuery(base: Observer, query: unknown, options: unknown): () => void {
    checkOptions(options, `on("${base.event}")`, ["existing"]);
    const shape = SceneQuery.shapeOf(query, this.present);
    if (shape === undefined) {
      throw expected('"enter" and "exit" take a query, made by this replica', query);
    }
    if ((shape.hierarchy?.maxDepth ?? INDEXES) < INDEXES) {
      throw new EcsError(
        "INVALID_QUERY",
        "a query with a maxDepth cannot be observed: leave it out",
      );
    }
    const observer = { ...base, condition: shape.condition };
    const tellOfAll = (event: string, ...more: unknown[]) => {
      if (!options.existing || event !== base.event) return;
      const [error] = this.#fire(
        Array.from((query as SceneQuery).entities(), (it) => [base, [it, ...more]]),
      );
      if (error !== undefined) throw error;
    };
    tellOfAll("enter");
    const stop = this.#add(observer, this.ofQueries);
    return () => {
      if (!observer.isActive) return;
      stop();
      tellOfAll("exit", "changed");
    };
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
