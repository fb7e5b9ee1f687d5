// A query's counterpart in the store.

import type { Subscription } from "../changes/comparison.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { type Access, asks, type Condition, type Leaf, type Where } from "../schema/conditions.js";
import type { Shape } from "../schema/shape.js";
import type { Mirror } from "../store/mirror.js";

const COMBINE = { and: layout.filterAll, or: layout.filterAny, not: layout.filterNone };

/** For queries that no cache holds. */
const abandoned = new FinalizationRegistry<[Mirror, number]>(([mirror, id]) => {
  if (!mirror.disposed) mirror.native.removeQuery(id);
});

/** `news` are pairs of a place in the result and a table. An iteration may hold the list, so it is copied. */
function withNewTables(tables: readonly number[], news: readonly number[]): readonly number[] {
  if (news.length === 0) return tables;
  if (news.length === 2) return tables.toSpliced(news[0], 0, news[1]);
  const merged: number[] = [];
  let kept = 0;
  for (let at = 0; at < news.length; at += 2) {
    while (merged.length < news[at]) merged.push(tables[kept++]);
    merged.push(news[at + 1]);
  }
  return merged.concat(tables.slice(kept));
}

export class NativeQuery {
  readonly id: number;
  /** The tables that can hold matches, in the order of an iteration. Some may be empty. */
  tables: readonly number[] = [];
  readonly #storage: TrackedStorage;
  readonly #functions: Where[] = [];
  #tableSet = -1;
  /** How many tables it has met, and the `where` functions have judged, and under which numbering. */
  #judged = 0;
  #numbering = -1;

  constructor(
    storage: TrackedStorage,
    shape: Shape,
    subscriptionOf: (term: Leaf | Access) => Subscription,
  ) {
    this.#storage = storage;
    const filter: number[] = [];
    const emit = ({ operator, parts, leaf }: Condition) => {
      parts.forEach(emit);
      if (leaf?.test === "withTarget") emit(leaf.terms);
      if (leaf !== undefined) filter.push(...this.#step(leaf, subscriptionOf));
      else if (operator !== undefined) filter.push(COMBINE[operator], parts.length, 0);
    };
    emit(shape.condition);
    const { accesses, removals, sort, hierarchy } = shape;
    const description = {
      filter,
      functions: this.#functions.length,
      arguments: accesses.map((it) => ({
        component: it.info.id,
        inSet: it.info.storage !== "table",
        target: it.target || undefined,
        removed: it.removed ? subscriptionOf(it).id : undefined,
      })),
      removals: removals.map((it) => ({
        component: it.info.id,
        subscription: subscriptionOf(it).id,
        optional: it.optional,
      })),
      sort: sort && ([sort.field.id, sort.descending] as [number, boolean]),
      hierarchy: hierarchy && ([hierarchy.info.id, hierarchy.maxDepth] as [number, number]),
    };
    this.id = storage.mirror.native.addQuery(description);
  }

  freeWhenCollected(): void {
    abandoned.register(this, [this.#storage.mirror, this.id], this);
  }

  free(): void {
    const { mirror } = this.#storage;
    abandoned.unregister(this);
    if (!mirror.disposed) mirror.native.removeQuery(this.id);
  }

  /** Drains the journal, and meets any new tables. */
  update(): void {
    const { mirror } = this.#storage;
    mirror.sync();
    while (this.#tableSet !== mirror.tableSet) this.#fetchTables();
  }

  #fetchTables(): void {
    const { mirror, commandBuffer } = this.#storage;
    const fetch = () => {
      const { tableSet, tableCount, numbering } = mirror;
      const first = numbering === this.#numbering ? this.#judged : 0;
      const verdicts = this.#functions.length === 0 ? [] : this.#judge(first, tableCount);
      const { native } = mirror;
      this.tables =
        first === 0
          ? native.queryTables(this.id, verdicts)
          : withNewTables(this.tables, native.queryTablesFrom(this.id, first, verdicts));
      [this.#tableSet, this.#judged, this.#numbering] = [tableSet, tableCount, numbering];
    };
    if (this.#functions.length === 0) fetch();
    else commandBuffer.hold(fetch);
    mirror.sync();
  }

  #judge(first: number, end: number): boolean[] {
    const verdicts: boolean[] = [];
    for (let table = first; table < end; table++) {
      const infos = this.#storage.components.inTable(table).map(({ info }) => info);
      const isIterated = infos.every(({ storage }) => storage === "table");
      for (const accepts of this.#functions) verdicts.push(isIterated && asks(accepts, infos));
    }
    return verdicts;
  }

  #step(leaf: Leaf, subscriptionOf: (leaf: Leaf) => Subscription): [number, number, number] {
    switch (leaf.test) {
      case "has":
        return [
          leaf.info.storage === "table" ? layout.filterHas : layout.filterMember,
          leaf.info.id,
          0,
        ];
      case "pair":
        return [layout.filterMember, leaf.info.id, leaf.target()];
      case "related":
        return [layout.filterRelated, leaf.target(), 0];
      case "withTarget":
        return [layout.filterTarget, leaf.info.id, 0];
      case "where":
        return [layout.filterWhere, this.#functions.push(leaf.accepts) - 1, 0];
      default:
        return [layout.filterUnseen, leaf.info.id, subscriptionOf(leaf).id];
    }
  }
}
