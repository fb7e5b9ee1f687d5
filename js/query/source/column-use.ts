// Proves from a `chunks` callback's source that it does not write to a column.
import { Outline, type Parameter } from "./outline.js";
import { oneOf } from "./tokens.js";

const STORES_AFTER = oneOf("= += -= *= /= %= **= <<= >>= >>>= &= |= ^= &&= ||= ??= ++ -- of in");
const STORES_BEFORE = oneOf("++ --");

/** Whether these tokens, or brackets around them as in `[a[0]] = b`, may be assigned to. */
function mayBeTarget(source: Outline, start: number, last: number): boolean {
  for (let [from, to] = [start, last]; from >= 0; from = source.within(from)) {
    if (from !== start) to = source.partner(from);
    const isBody = source.text(from) === "{" && source.text(from - 1) === ")";
    if (isBody) return false;
    if (STORES_BEFORE.has(source.text(from - 1)) || STORES_AFTER.has(source.text(to + 1)))
      return true;
  }
  return false;
}

class Proof {
  /** Where the variables that are being followed were declared. */
  readonly #followed = new Set<number>();

  constructor(private readonly source: Outline) {}

  /** `isColumn` says which of the object's keys matter. */
  ofHolder(holder: Parameter, isColumn: (key: string) => boolean): boolean {
    const { source } = this;
    if (typeof holder !== "string")
      return holder.every(([key, name]) => !isColumn(key) || this.ofColumn(name));
    return source.mentions(holder).every((at) => {
      if (source.isDot(at + 1))
        return !isColumn(source.text(at + 2) as string) || this.#isRead(at, at + 2);
      const declared = source.declaredAs(at, at + 1);
      if (declared === undefined || typeof declared.target === "string") return false;
      const end = source.partner(declared.at);
      for (let it = declared.at; it < end; it++) this.#followed.add(it);
      return this.ofHolder(declared.target, isColumn);
    });
  }

  ofColumn(column: Parameter): boolean {
    if (typeof column !== "string") return column.length === 0;
    return this.source
      .mentions(column)
      .every((at) => this.#followed.has(at) || this.#isRead(at, at));
  }

  /** For the column that the tokens from `start` to `last` give. */
  #isRead(start: number, last: number): boolean {
    const { source } = this;
    if (source.text(last + 1) === "[") {
      const end = source.partner(last + 1);
      return !/^[(.[]$/.test(source.text(end + 1) ?? "") && !mayBeTarget(source, start, end);
    }
    if (source.isDot(last + 1)) return /^(length|get)$/.test(source.text(last + 2) as string);
    const declared = source.declaredAs(start, last + 1);
    if (declared === undefined) return false;
    if (this.#followed.has(declared.at)) return true;
    this.#followed.add(declared.at);
    return this.ofColumn(declared.target);
  }
}

/** What a callback may write to: each argument's columns, and the chunk's entities. */
export interface Suspects {
  readonly columns: readonly boolean[];
  readonly entities: boolean;
}

export function mayWrite(text: string, count: number, withContext: boolean): Suspects {
  const source = Outline.of(text);
  if (source === undefined) return { columns: Array(count).fill(true), entities: true };
  const parameter = (at: number) => source.parameters[at] ?? [];
  const last = parameter(count + 1);
  return {
    columns: Array.from(
      { length: count },
      (_, at) => !new Proof(source).ofHolder(parameter(at), () => true),
    ),
    entities: withContext
      ? !new Proof(source).ofHolder(last, (key) => key === "entities")
      : !new Proof(source).ofColumn(last),
  };
}
