// The types whose value is one number.

import { INDEXES } from "../entity.js";
import { EcsError, expected, isRecord, show } from "../errors/index.js";
import { ARRAYS, Codec, type Liveness, type NumberArray } from "./codec.js";
import { INTEGER_RANGES, type IntegerRange } from "./range.js";

export class NumberCodec extends Codec {
  override readonly isSingle = true;
  /** A float has none. */
  readonly range: IntegerRange | undefined;

  constructor(scalar: string) {
    const range = INTEGER_RANGES[ARRAYS[scalar].name];
    super(scalar, scalar, 1, range?.wants ?? "a number", 0);
    this.range = range;
  }

  accepts(value: unknown): boolean {
    return typeof value === "number" && (this.range?.has(value) ?? true);
  }

  override isAssignable(value: unknown): boolean {
    return typeof value === "number";
  }

  load(column: NumberArray, at: number): number {
    return column[at];
  }

  store(column: NumberArray, at: number, value: number): void {
    column[at] = value;
  }
}

export class BooleanCodec extends Codec {
  override readonly isSingle = true;

  constructor() {
    super("bool", "bool", 1, "a boolean", false);
  }

  accepts(value: unknown): boolean {
    return typeof value === "boolean";
  }

  load(column: NumberArray, at: number): boolean {
    return column[at] !== 0;
  }

  store(column: NumberArray, at: number, value: boolean): void {
    column[at] = value ? 1 : 0;
  }
}

export class RefCodec extends Codec {
  override readonly isSingle = true;
  override readonly holdsEntities = true;

  constructor() {
    super("ref", "f64", 1, "an entity or null", null);
  }

  accepts(value: unknown): boolean {
    return value === null || (Number.isSafeInteger(value) && (value as number) >= INDEXES);
  }

  load(column: NumberArray, at: number, world: Liveness): number | null {
    return world.isAlive(column[at]) ? column[at] : null;
  }

  store(column: NumberArray, at: number, value: number | null): void {
    column[at] = value ?? 0;
  }
}

const MAX_MEMBERS = 65_536;

/** A TypeScript enum also maps each number back to its name, which is no member. */
function entriesOf(members: Record<string, unknown>): [string, unknown][] {
  const isReverse = (key: string, value: unknown) =>
    typeof value === "string" && typeof members[value] === "number" && `${members[value]}` === key;
  return Object.entries(members).filter(([key, value]) => !isReverse(key, value));
}

export class EnumCodec extends Codec {
  override readonly isSingle = true;
  readonly members: readonly (string | number)[];
  /** Each member's key, if they were given as an object. */
  names: readonly string[] | undefined;
  readonly #numbers: Map<unknown, number>;
  #byName: Map<unknown, string | number> | undefined;

  constructor(given: unknown) {
    const entries = isRecord(given) ? entriesOf(given) : [];
    const listed = Array.isArray(given) ? given : entries.map(([, value]) => value);
    const members = [...new Set(listed)];
    const isMember = (value: unknown) => typeof value === "string" || Number.isFinite(value);
    if (members.length === 0 || members.length > MAX_MEMBERS || !members.every(isMember)) {
      const rule = `t.enum takes a list or an object of 1 to ${MAX_MEMBERS} strings or numbers`;
      throw expected(rule, given, "INVALID_DEFINITION");
    }
    const shown = members.slice(0, 12).map(show).join(", ") + (members.length > 12 ? ", …" : "");
    super("enum", members.length > 256 ? "u16" : "u8", 1, `one of ${shown}`, members[0]);
    this.members = members;
    const keys = new Map(entries.map(([key, value]) => [value, key] as const).reverse());
    this.names = isRecord(given) ? members.map((it) => keys.get(it) as string) : undefined;
    this.#numbers = new Map(members.map((member, number) => [member, number]));
  }

  accepts(value: unknown): boolean {
    return this.#numbers.has(value);
  }

  numberOf(member: unknown): number {
    return this.#numbers.get(member) as number;
  }

  memberNamed(name: unknown): string | number | undefined {
    this.#byName ??= new Map(this.names?.map((it, at) => [it, this.members[at]]));
    return this.#byName.get(name);
  }

  load(column: NumberArray, at: number): string | number {
    if (column[at] < this.members.length) return this.members[column[at]];
    const message = `an enum of ${this.members.length} members cannot be read, as ${column[at]} was written to its column: it must stand for ${this.wants}`;
    throw new EcsError("INVALID_VALUE", message);
  }

  store(column: NumberArray, at: number, value: unknown): void {
    column[at] = this.numberOf(value);
  }
}
