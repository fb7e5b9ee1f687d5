// What query terms are at run time.
import { EcsError, expected, LABEL, printByLabel } from "./errors/index.js";
import { type ComponentInfo, FieldInfo, findInfo, Packed } from "./info.js";
import { SPELLING, type Spelling } from "./spellings.js";

/** A term that gives an argument. */
export class Access {
  [SPELLING]: Spelling | undefined = undefined;

  constructor(
    readonly info: ComponentInfo,
    /** Of a pair; 0 for an exclusive relation's one. */
    readonly target = 0,
    readonly writable = false,
    readonly optional = false,
    readonly removed = false,
  ) {}

  /** Equal for terms that need the same code. */
  get key(): string {
    return `${this.optional ? "?" : ""}${this.removed ? "x" : this.writable ? "w" : "r"}${this.info.serial}`;
  }

  get [LABEL](): string {
    const inner = this.writable ? `write(${this.info.name})` : this.info.name;
    const given = this.removed ? `removed(${inner})` : inner;
    return this.optional ? `optional(${given})` : given;
  }
}

export type Where = (definitions: never[]) => unknown;

type Test =
  | { readonly test: "has" | "added" | "changed"; readonly info: ComponentInfo }
  /** A space's target can be replaced, so a target is always asked for. */
  | { readonly test: "pair"; readonly info: ComponentInfo; readonly target: () => number }
  | { readonly test: "related"; readonly target: () => number }
  | { readonly test: "withTarget"; readonly info: ComponentInfo; readonly terms: Condition }
  | { readonly test: "where"; readonly accepts: Where };

/** The smallest part of a condition. Those with equal keys select alike. */
export type Leaf = Test & { readonly key: string };

/** Counts each nested term and each leaf. */
const MAX_SIZE = 4096;
const MAX_DEPTH = 64;

export class Condition {
  [SPELLING]: Spelling | undefined = undefined;
  readonly size: number;
  readonly depth: number;
  /** How many pairs away the farthest entity lies that it asks about. */
  readonly reach: number;

  private constructor(
    readonly operator: "and" | "or" | "not" | undefined,
    readonly parts: readonly Condition[],
    readonly leaf: Leaf | undefined,
  ) {
    const inner = leaf?.test === "withTarget" ? [leaf.terms] : parts;
    const most = (key: "depth" | "reach") => inner.reduce((max, it) => Math.max(max, it[key]), 0);
    this.size = inner.reduce((sum, part) => sum + part.size, 1);
    this.depth = inner.length === 0 ? 0 : most("depth") + 1;
    this.reach = most("reach") + Number(leaf?.test === "withTarget");
    if (this.size > MAX_SIZE || this.depth > MAX_DEPTH) {
      const limits = `${MAX_SIZE} terms, nested ${MAX_DEPTH} deep`;
      throw new EcsError("INVALID_QUERY", `a query may have at most ${limits}`);
    }
  }

  static of(test: Test, key: string): Condition {
    return new Condition(undefined, [], { ...test, key });
  }

  static has(info: ComponentInfo, target = 0): Condition {
    if (target === 0) return Condition.of({ test: "has", info }, `${info.id}`);
    return Condition.of({ test: "pair", info, target: () => target }, `${info.id}>${target}`);
  }

  static combine(operator: "and" | "or" | "not", parts: readonly Condition[]): Condition {
    return new Condition(operator, parts, undefined);
  }

  /** Those that ask about the entity itself. */
  ownLeaves(): Leaf[] {
    return this.leaf === undefined ? this.parts.flatMap((part) => part.ownLeaves()) : [this.leaf];
  }

  /** Also those that ask about its targets. */
  leaves(): Leaf[] {
    return this.ownLeaves().flatMap((it) =>
      it.test === "withTarget" ? [it, ...it.terms.leaves()] : it,
    );
  }

  holds(test: (leaf: Leaf) => boolean): boolean {
    if (this.leaf !== undefined) return test(this.leaf);
    if (this.operator === "and") return this.parts.every((part) => part.holds(test));
    return this.parts.some((part) => part.holds(test)) === (this.operator === "or");
  }

  get [LABEL](): string {
    return `the term ${this.operator ?? this.leaf?.test}(…)`;
  }
}

/** A term that concerns the whole query. */
export class Modifier {
  [SPELLING]: Spelling | undefined = undefined;

  constructor(
    readonly key: string,
    readonly sets: {
      readonly includeDisabled?: true;
      readonly sort?: { readonly field: FieldInfo; readonly descending: boolean };
      readonly hierarchy?: { readonly info: ComponentInfo; readonly maxDepth: number };
    },
  ) {}

  get [LABEL](): string {
    return `${Object.keys(this.sets)[0]}, which concerns a whole query`;
  }
}

printByLabel(Access, Condition, Modifier);

/** The key under which another object, such as a space, has the condition that it stands for. */
export const CONDITION = Symbol("condition");

/** A definition that entities carry, or a pair, as a read-only `Access`. */
export function carriedAccess(term: unknown): Access | undefined {
  const pair = term instanceof Packed ? term.pair : undefined;
  const info = pair?.info ?? findInfo(term);
  return info?.isCarried ? new Access(info, pair?.target) : undefined;
}

/** Whether there is one row or object to hand out. */
export function givesArgument({ info, target }: Access): boolean {
  if (info.kind !== "relation") return info.kind !== "tag";
  return info.fields.length > 0 && (target !== 0 || info.traits.exclusive === true);
}

/** A term with data, or `write` of one. */
export function accessOf(term: unknown, taker: string): Access {
  if (term instanceof Access && !term.optional && !term.removed) return term;
  const access = carriedAccess(term);
  if (access !== undefined && givesArgument(access)) return access;
  throw expected(`${taker} takes a component, or one pair, that has data`, term, "INVALID_QUERY");
}

export function conditionOf(term: unknown): Condition | undefined {
  if (term instanceof Condition) return term;
  const access = carriedAccess(term);
  if (access !== undefined) return Condition.has(access.info, access.target);
  return (term as { [CONDITION]?: Condition } | null | undefined)?.[CONDITION];
}

/** What `get` and `set` take, other than a field. */
export function dataOf(what: unknown): Pick<Access, "info" | "target"> {
  const info = findInfo(what);
  if (info?.kind === "component" || info?.kind === "singleton") return { info, target: 0 };
  const access = carriedAccess(what);
  if (access !== undefined && givesArgument(access)) return access;
  throw expected("expected a field, or a component or one pair that has data", what);
}

/** Whether this is a singleton or a field of one, which calls take in place of entity and component. */
export function isOfSingleton(what: unknown): boolean {
  if (typeof what === "number") return false;
  return (what instanceof FieldInfo ? what.component : findInfo(what))?.kind === "singleton";
}

export function asks(accepts: Where, infos: readonly ComponentInfo[]): boolean {
  const shown = infos
    .filter(({ traits }) => !traits.hidden)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return Boolean(accepts(shown.map(({ definition }) => definition as never)));
}
