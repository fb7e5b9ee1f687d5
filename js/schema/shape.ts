import { keyOf } from "./condition-key.js";
import {
  Access,
  Condition,
  carriedAccess,
  conditionOf,
  givesArgument,
  type Leaf,
  Modifier,
} from "./conditions.js";
import { DISABLED, SPACE } from "./define.js";
import { EcsError, expected } from "./errors/index.js";

const NO_TERM = "expected a query term, such as Position or not(Frozen)";
const invalid = (message: string) => new EcsError("INVALID_QUERY", message);
const without = (info: Access["info"]) => Condition.combine("not", [Condition.has(info)]);
const [ENABLED, NO_SPACE] = [without(DISABLED), without(SPACE)];
export const isInTables = (leaf: Leaf) =>
  leaf.test === "where" || ("info" in leaf && ["table", "singleton"].includes(leaf.info.storage));

/** A query's terms, checked and sorted into what it gives and what it selects. It has no world. */
export class Shape {
  /** The terms that give an argument. */
  readonly accesses: Access[] = [];
  readonly condition: Condition;
  readonly leaves: readonly Leaf[];
  readonly removals: Access[] = [];
  readonly sort: Modifier["sets"]["sort"];
  readonly hierarchy: Modifier["sets"]["hierarchy"];
  /** Whether it has a position of its own, and so needs a reader. */
  readonly hasChanges: boolean;
  readonly includesDisabled: boolean;
  /** Whether `each` goes through a list of rows, rather than through whole tables. */
  readonly picksRows: boolean;
  /** Why it has no `chunks`, if it has none. */
  readonly chunksRefusal: string | undefined;
  /** Equal for terms that need the same code. */
  readonly accessKey: string;
  readonly key: string;

  constructor(readonly terms: readonly unknown[]) {
    const required: Condition[] = [];
    const modifiers: Modifier[] = [];
    for (const term of terms) {
      const access = term instanceof Access ? term : carriedAccess(term);
      const condition = conditionOf(term);
      if (term instanceof Modifier) modifiers.push(term);
      else if (access?.info.isCarried) {
        if (access.removed) this.removals.push(access);
        else if (!access.optional) required.push(Condition.has(access.info, access.target));
        if (givesArgument(access)) this.accesses.push(access);
      } else if (condition !== undefined) required.push(condition);
      else throw expected(NO_TERM, term, "INVALID_QUERY");
    }
    this.#refuseRepeats(modifiers);

    const sets: Modifier["sets"] = Object.assign({}, ...modifiers.map((it) => it.sets));
    ({ sort: this.sort, hierarchy: this.hierarchy } = sets);
    if (this.sort !== undefined) required.push(Condition.has(this.sort.field.component));
    this.includesDisabled = sets.includeDisabled === true;
    required.push(this.includesDisabled ? NO_SPACE : ENABLED);
    this.condition = Condition.combine("and", required);
    this.leaves = this.condition.leaves();

    const isOrdered = this.sort !== undefined || this.hierarchy !== undefined;
    const isAside =
      this.accesses.some(({ info }) => info.storage !== "table") || !this.leaves.every(isInTables);
    const isFiltered = this.leaves.some(({ test }) => test === "added" || test === "changed");
    this.hasChanges = isFiltered || this.removals.length > 0;
    this.picksRows = isOrdered || isAside || this.hasChanges;
    if (isOrdered) this.chunksRefusal = "sortBy and hierarchy order single rows";
    else if (this.removals.length > 0) this.chunksRefusal = "removed picks single rows";
    else if (isAside) this.chunksRefusal = "sparse components and relations pick single rows";
    else if (this.accesses.some(({ info }) => info.kind === "object")) {
      this.chunksRefusal = "an object component has no columns (has(…) selects by it)";
    }

    this.accessKey = this.accesses.map((access) => access.key).join();
    const targets = this.accesses.map((access) => access.target || "").join();
    const modified = [...new Set(modifiers.map((it) => it.key))].sort();
    this.key = `${this.accessKey} ${targets} ${keyOf(this.condition)} ${modified}`;
  }

  checkChunks(caller = "chunks"): void {
    if (this.chunksRefusal !== undefined)
      throw invalid(`${caller} goes through whole tables, but ${this.chunksRefusal}: use each`);
  }

  #refuseRepeats(modifiers: Modifier[]): void {
    const given = this.accesses.filter((access) => !access.removed);
    const seen = new Map<unknown, Set<number>>();
    for (const { info, target } of given) {
      const targets = seen.get(info.id) ?? new Set();
      // Two different pairs are two rows, unless either may be the other.
      if (targets.has(target) || (targets.size > 0 && info.traits.exclusive))
        throw invalid(`a query gives ${info.name} twice: keep one term for it`);
      seen.set(info.id, targets.add(target));
    }
    const removed = new Set<number>();
    for (const { info } of this.removals) {
      if (removed.size === removed.add(info.id).size)
        throw invalid(`a query has removed(${info.name}) twice: keep one term for it`);
    }
    for (const kind of ["sort", "hierarchy"] as const) {
      if (modifiers.filter(({ sets }) => sets[kind]).length < 2) continue;
      throw invalid(`a query can have only one ${kind === "sort" ? "sortBy" : kind}`);
    }
  }
}
