import { keyOf } from "./condition-key.js";
import { Access, accessOf, Condition, conditionOf, Modifier } from "./conditions.js";
import { type Entity, INDEXES } from "./entity.js";
import {
  checkFunction,
  checkInteger,
  checkOneDefinition,
  checkOneEntity,
  EcsError,
  expected,
  refuseAsync,
  refuseExtra,
} from "./errors/index.js";
import { type ComponentInfo, fieldOf, findInfo, infoOfKind } from "./info.js";
import type { Phantom, phantom } from "./phantom.js";
import { checkTarget } from "./relations.js";
import { remember, Spelling, spellingOf } from "./spellings.js";
import type {
  AccessorOf,
  AnyComponent,
  AnyObjectComponent,
  AnyRelation,
  AnySingleton,
  Carried,
  Columns,
  Field,
  Filter,
  Pair,
  ReadonlyAccessorOf,
  ReadonlyColumns,
  SchemaOf,
  Tag,
  Tilemap,
} from "./types.js";

type Data = AnyComponent | Pair | AnyObjectComponent;

export interface Write<C extends Data | AnySingleton | Tilemap = Data>
  extends Phantom<{ kind: "write"; of: C }> {}

export interface Optional<T extends Data | Write = Data | Write>
  extends Phantom<{ kind: "optional"; of: T }> {}

/** `added`, `changed` or a term that holds one, which only a reader or a system can have. */
export interface Change extends Phantom<{ kind: "filter"; change: true }> {}

export interface Removed<C extends Carried = Carried, IsOptional extends boolean = boolean>
  extends Phantom<{ kind: "removed"; of: C; change: true; optional: IsOptional }> {}

export type Term =
  Carried | Pair | Write | Optional | Phantom<{ kind: "removed"; of: Carried }> | Filter;
/** What `has`, `not`, `or` and `and` take. */
export type FilterLike = Carried | Pair | Filter;

/** Refuses what is known to be a change term. One that is only known as a `Term` passes. */
export type NoChange<T> = T &
  Phantom<{ kind: string; change?: "needs world.reader, or a system's own query" }>;

type WithChange<Parts extends readonly unknown[]> = [Extract<Parts[number], Change>] extends [never]
  ? never
  : unknown;

interface Combinator {
  <Parts extends FilterLike[]>(...terms: Parts & WithChange<Parts>): Change;
  (...terms: FilterLike[]): Filter;
}

type Form = "accessor" | "columns";

type DataArgument<C, F extends Form, Writable> = C extends AnyObjectComponent
  ? [C[typeof phantom]["value"]]
  : C extends AnyComponent | Pair
    ? [C, keyof SchemaOf<C>] extends [Pair, never]
      ? []
      : F extends "accessor"
        ? [Writable extends true ? AccessorOf<C> : ReadonlyAccessorOf<C>]
        : [Writable extends true ? Columns<SchemaOf<C>> : ReadonlyColumns<SchemaOf<C>>]
    : [];

type OrNull<Given> = Given extends [infer Value] ? [Value | null] : [];

type Argument<T, F extends Form> =
  T extends Optional<infer Inner>
    ? [Argument<Inner, F>[number] | null]
    : T extends Write<infer C>
      ? DataArgument<C, F, true>
      : T extends Removed<infer C, true>
        ? OrNull<DataArgument<C, F, false>>
        : DataArgument<T extends Removed<infer C> ? C : T, F, false>;

type Arguments<Terms extends readonly unknown[], F extends Form> = Terms extends readonly [
  infer First,
  ...infer Rest,
]
  ? [...Argument<First, F>, ...Arguments<Rest, F>]
  : [];

/** The accessors that `each` and `kernel` get for these terms. */
export type AccessorsOf<Terms extends readonly Term[]> = Arguments<Terms, "accessor">;
/** The columns that `chunks` gets for these terms. */
export type ColumnsOf<Terms extends readonly Term[]> = Arguments<Terms, "columns">;

const asTerm = (term: Access | Condition | Modifier) => term as never;

/** The first keys among the terms that are made of another. */
const [WRITE, OPTIONAL, AND, OR, NOT, ORDER, TARGET] = [0, 1, 2, 3, 4, 5, 6];
const MAX_REMEMBERED_PARTS = 16;
const OF_NOTHING = new Spelling();

function combine(operator: "and" | "or" | "not", taker: string, terms: readonly unknown[]) {
  const key = operator === "not" ? NOT : operator === "or" ? OR : AND;
  let place = terms.length > MAX_REMEMBERED_PARTS ? undefined : spellingOf(terms[0])?.after(key);
  for (let at = 1; at < terms.length; at++) {
    const next = spellingOf(terms[at]);
    place = next && place?.after(next.id);
  }
  return (place?.value as never) ?? remember(place, combineAnew(operator, taker, terms));
}

function combineAnew(operator: "and" | "or" | "not", taker: string, terms: readonly unknown[]) {
  const rule = `${taker} takes components, tags, pairs and terms that give no argument`;
  if (terms.length === 0) throw new EcsError("INVALID_QUERY", `${rule}, but got none`);
  const parts = terms.map((term) => {
    const part = conditionOf(term);
    if (part === undefined) throw expected(rule, term, "INVALID_QUERY");
    return part;
  });
  return Condition.combine(operator, parts);
}

/** Selects entities that have the component or the pair, and gives it writable. */
export function write<C extends Data | AnySingleton | Tilemap>(component: C): Write<C>;
export function write(component: unknown, extra?: unknown, next?: unknown): Write {
  checkOneDefinition("write", extra, next);
  const place = spellingOf(component)?.after(WRITE);
  if (place?.value !== undefined) return place.value as never;
  const own = findInfo(component);
  const { info, target } =
    own?.storage === "singleton" ? new Access(own) : accessOf(component, "write");
  return remember(place, new Access(info, target, true));
}

/** Selects entities either way, and gives the component or `null`. */
export function optional<T extends Data | Write>(term: T): Optional<T>;
/** Gives the last value or `null`. If all `removed` terms are optional, an entity must match one. */
export function optional<C extends Carried>(term: Removed<C>): Removed<C, true>;
export function optional(term: unknown, extra?: unknown, next?: unknown): Optional | Removed {
  checkOneDefinition("optional", extra, next);
  if (term instanceof Access && term.removed)
    return asTerm(new Access(term.info, 0, false, true, true));
  const place = spellingOf(term)?.after(OPTIONAL);
  if (place?.value !== undefined) return place.value as never;
  const { info, target, writable } = accessOf(term, "optional");
  return remember(place, new Access(info, target, writable, true));
}

/** Selects entities that have all of these, and gives no argument. */
export const has: Combinator = (...terms: unknown[]) => combine("and", "has", terms);
/** Selects entities that match all of these. */
export const and: Combinator = (...terms: unknown[]) => combine("and", "and", terms);
/** Selects entities that match at least one of these. */
export const or: Combinator = (...terms: unknown[]) => combine("or", "or", terms);
/** Selects entities that match none of these. */
export const not: Combinator = (...terms: unknown[]) => combine("not", "not", terms);

/** Selects entities that have a pair of any relation with this target. */
export function related(target: Entity): Filter;
export function related(target: Entity, extra?: unknown, next?: unknown): Filter {
  checkOneEntity("related", extra, next);
  checkTarget(target, "related");
  return asTerm(Condition.of({ test: "related", target: () => target }, `*>${target}`));
}

/** Selects entities that have a pair of this relation whose target matches all of these terms. */
export function withTarget(relation: AnyRelation, ...terms: NoChange<FilterLike>[]): Filter {
  const info = infoOfKind("relation", relation);
  const all: Condition = combine("and", "withTarget", terms);
  const spelling = spellingOf(all);
  const place = spelling && spellingOf(relation)?.after(TARGET).after(spelling.id);
  if (place?.value !== undefined) return place.value as never;
  const refused = all.leaves().find(({ test }) => ["added", "changed", "where"].includes(test));
  if (refused !== undefined)
    throw new EcsError("INVALID_QUERY", `withTarget cannot ask a target about ${refused.test}(…)`);
  return remember(
    place,
    Condition.of({ test: "withTarget", info, terms: all }, `${info.id}>(${keyOf(all)})`),
  );
}

const whereKeys = new WeakMap<object, string>();
let wheres = 0;

/** Selects the tables that a function picks by their definitions. It is asked once about each. */
export function where(
  accepts: (definitions: (AnyComponent | Tag | AnyObjectComponent)[]) => boolean,
): Filter {
  checkFunction(accepts, "the argument of where");
  refuseAsync(accepts, "the argument of where");
  if (!whereKeys.has(accepts)) whereKeys.set(accepts, `where${wheres++}`);
  return asTerm(Condition.of({ test: "where", accepts }, whereKeys.get(accepts) as string));
}

function watched(definition: unknown, taker: string): ComponentInfo {
  const info = findInfo(definition);
  if (info?.isCarried) return info;
  throw expected(`${taker} takes a component, a tag or a relation`, definition, "INVALID_QUERY");
}

function change(test: "added" | "changed", [definition, extra, next]: unknown[]): Change {
  checkOneDefinition(test, extra, next);
  const own = findInfo(definition);
  const info = test === "changed" && own?.storage === "singleton" ? own : watched(definition, test);
  const unseen = Condition.of({ test, info }, `${test}${info.id}`);
  return asTerm(info.isCarried ? Condition.combine("and", [Condition.has(info), unseen]) : unseen);
}

/** Selects entities that have gained it since this reader's last iteration. */
export const added: (definition: Carried) => Change = (...given) => change("added", given);
/**
 * Selects entities that have gained it, or whose value differs, since this reader's last iteration.
 * For a singleton or a tilemap that has changed, it selects all.
 *
 * Values are compared when a step starts, after each system, and at `flush()`. Writing the same
 * value, or putting one back between two comparisons, is no change. All NaNs are one value; 0 and
 * −0 are two. A new reader sees every entity as added. `chunks` gives whole tables that have a
 * change.
 *
 * An iteration consumes the changes, also those of entities that fail the other terms. If its
 * callback throws, the rest wait. So do the changes of a disabled entity, until it is enabled.
 */
export const changed: (definition: Carried | AnySingleton | Tilemap) => Change = (...given) =>
  change("changed", given);

/** Selects entities that have lost it since this reader's last iteration, and gives its last value. */
export function removed<C extends Carried>(definition: C): Removed<C>;
export function removed(definition: unknown, extra?: unknown, next?: unknown): Removed {
  checkOneDefinition("removed", extra, next);
  return asTerm(new Access(watched(definition, "removed"), 0, false, false, true));
}

/** Lets a query select disabled entities too. */
export function includeDisabled(): Filter;
export function includeDisabled(extra?: unknown): Filter {
  if (extra !== undefined) refuseExtra("includeDisabled", "give the term or leave it out", extra);
  return (
    (OF_NOTHING.value as never) ??
    remember(OF_NOTHING, new Modifier("disabled", { includeDisabled: true }))
  );
}

/**
 * Selects entities that have the field's component, in its order. Ties go by entity index.
 *
 * The order is kept, and only rows whose key has changed are moved. `chunks` refuses this term, as
 * it does sparse, relation, `removed` and `hierarchy` terms.
 */
export function sortBy(field: Field, order: "asc" | "desc" = "asc"): Filter {
  const info = fieldOf(field);
  if (!info.codec.isSingle || !info.component.isCarried) {
    const rule = "sortBy takes a component's number, boolean, enum or ref";
    throw expected(rule, field, "INVALID_QUERY");
  }
  if (order !== "asc" && order !== "desc")
    throw expected('the order must be "asc" or "desc"', order, "INVALID_QUERY");
  const sort = { field: info, descending: order === "desc" };
  const place = spellingOf(info.component.definition)
    ?.after(ORDER)
    .after(info.id)
    .after(Number(sort.descending));
  return (place?.value as never) ?? remember(place, new Modifier(`${order}${info.id}`, { sort }));
}

/** Puts parents before their children. Roots have depth 0. */
export function hierarchy(relation: AnyRelation, maxDepth: number = INDEXES): Filter {
  const info = infoOfKind("relation", relation);
  if (!info.traits.exclusive || !info.traits.acyclic)
    throw expected("hierarchy takes an exclusive, acyclic relation", relation, "INVALID_QUERY");
  const depth = maxDepth === Number.POSITIVE_INFINITY ? INDEXES : maxDepth;
  const hierarchy = { info, maxDepth: checkInteger(depth, "maxDepth", 0, INDEXES) };
  const place = spellingOf(relation)?.after(ORDER).after(depth);
  return (
    (place?.value as never) ??
    remember(place, new Modifier(`under${info.id}:${depth}`, { hierarchy }))
  );
}
