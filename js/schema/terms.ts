import { expected, LABEL } from "./check.js";
import { EcsError } from "./errors.js";
import { type ComponentInfo, findInfo } from "./info.js";
import type { Phantom } from "./phantom.js";
import type {
  Accessor,
  AnyComponent,
  Columns,
  Definition,
  ReadonlyAccessor,
  ReadonlyColumns,
  SchemaOf,
} from "./types.js";

export interface Write<C extends AnyComponent = AnyComponent>
  extends Phantom<{ kind: "write"; of: C }> {}

export interface Optional<T extends AnyComponent | Write = AnyComponent | Write>
  extends Phantom<{ kind: "optional"; of: T }> {}

/** A term that selects entities and gives no argument. */
export interface Filter extends Phantom<{ kind: "filter" }> {}

export type Term = Definition | Write | Optional | Filter;

type Argument<T, Form extends "accessor" | "columns"> =
  T extends Optional<infer Inner>
    ? [Argument<Inner, Form>[0] | null]
    : T extends Write<infer C>
      ? [Form extends "accessor" ? Accessor<SchemaOf<C>> : Columns<SchemaOf<C>>]
      : T extends AnyComponent
        ? [Form extends "accessor" ? ReadonlyAccessor<SchemaOf<T>> : ReadonlyColumns<SchemaOf<T>>]
        : [];

type Arguments<
  Terms extends readonly unknown[],
  Form extends "accessor" | "columns",
> = Terms extends readonly [infer First, ...infer Rest]
  ? [...Argument<First, Form>, ...Arguments<Rest, Form>]
  : [];

/** The accessors that `each` and `kernel` get for these terms. */
export type AccessorsOf<Terms extends readonly Term[]> = Arguments<Terms, "accessor">;
/** The columns that `chunks` gets for these terms. */
export type ColumnsOf<Terms extends readonly Term[]> = Arguments<Terms, "columns">;

/** A term that gives an argument. */
export class Access {
  constructor(
    readonly info: ComponentInfo,
    readonly writable: boolean,
    readonly optional: boolean,
  ) {}

  get key(): string {
    return `${this.optional ? "?" : ""}${this.writable ? "w" : "r"}${this.info.id}`;
  }

  get [LABEL](): string {
    const inner = this.writable ? `write(${this.info.name})` : this.info.name;
    return this.optional ? `optional(${inner})` : inner;
  }
}

/** Counts each nested term and each component. */
const MAX_FILTER_SIZE = 4096;
const MAX_FILTER_DEPTH = 64;

export class Condition {
  /** Equal for conditions that differ only in the order of their parts. */
  readonly key: string;
  readonly size: number;
  readonly depth: number;

  constructor(
    readonly operator: "and" | "or" | "not",
    readonly parts: readonly (ComponentInfo | Condition)[],
  ) {
    const nested = parts.filter((part) => part instanceof Condition);
    this.size = nested.reduce((sum, part) => sum + part.size - 1, 1 + parts.length);
    this.depth = nested.reduce((most, part) => Math.max(most, part.depth + 1), 1);
    if (this.size > MAX_FILTER_SIZE || this.depth > MAX_FILTER_DEPTH) {
      const limits = `${MAX_FILTER_SIZE} terms, nested ${MAX_FILTER_DEPTH} deep`;
      throw new EcsError("INVALID_QUERY", `a query may have at most ${limits}`);
    }
    const keys = parts.map((part) => (part instanceof Condition ? part.key : part.id));
    this.key = `${operator}(${keys.sort()})`;
  }

  get [LABEL](): string {
    return `the term ${this.operator}(…)`;
  }
}

/** A component, or `write` of one, as an `Access`. */
export function accessOf(term: unknown, taker: string): Access {
  if (term instanceof Access && !term.optional) return term;
  const info = findInfo(term);
  if (info?.kind === "component") return new Access(info, false, false);
  throw expected(`${taker} takes a component with data`, term, "INVALID_QUERY");
}

function condition(operator: Condition["operator"], taker: string, terms: unknown[]): Filter {
  const rule = `${taker} takes components, tags and has, not, or and and terms`;
  if (terms.length === 0) throw new EcsError("INVALID_QUERY", `${rule}, but got none`);
  const parts = terms.map((term) => {
    const part = term instanceof Condition ? term : findInfo(term);
    if (part === undefined) throw expected(rule, term, "INVALID_QUERY");
    return part;
  });
  return new Condition(operator, parts) as unknown as Filter;
}

/** Selects entities that have the component, and gives it writable. */
export function write<C extends AnyComponent>(component: C): Write<C> {
  return new Access(accessOf(component, "write").info, true, false) as unknown as Write<C>;
}

/** Selects entities either way, and gives the component or `null`. */
export function optional<T extends AnyComponent | Write>(term: T): Optional<T> {
  const { info, writable } = accessOf(term, "optional");
  return new Access(info, writable, true) as unknown as Optional<T>;
}

/** Selects entities that have all of these, and gives no argument. */
export function has(...terms: (Definition | Filter)[]): Filter {
  return condition("and", "has", terms);
}

/** Selects entities that match all of these. */
export function and(...terms: (Definition | Filter)[]): Filter {
  return condition("and", "and", terms);
}

/** Selects entities that match at least one of these. */
export function or(...terms: (Definition | Filter)[]): Filter {
  return condition("or", "or", terms);
}

/** Selects entities that match none of these. */
export function not(...terms: (Definition | Filter)[]): Filter {
  return condition("not", "not", terms);
}
