// A function's parameters, and where its body mentions a name. Whatever is unusual has no outline.
import { isName, oneOf, type Token, tokensOf } from "./tokens.js";

/** The variables that a plain pattern such as `{ x, y: top }` makes, as keys and names. */
export type Pattern = [key: string, name: string][];
export type Parameter = string | Pattern;

/** Longer ones are not inlined anyway, and the regular expressions need stack for long literals. */
const MAX_SOURCE_LENGTH = 65_536;
/** These reach a parameter without its name, or run code later in ways that are not followed. */
const OPAQUE = oneOf("arguments eval super class");
const STATEMENTS = oneOf("if for while switch catch");
const BEFORE_BLOCK = oneOf(") => else try catch finally do ; { }");
const DECLARES = oneOf("const let var");

export class Outline {
  readonly parameters: Parameter[] = [];
  readonly #tokens: readonly Token[];
  /** The first token after the parameters. */
  #body = 0;
  #closures: [start: number, end: number][] | undefined;

  private constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  static of(source: string): Outline | undefined {
    if (source.length > MAX_SOURCE_LENGTH || source.includes("[native code]")) return undefined;
    const tokens = tokensOf(source);
    if (tokens === undefined || tokens.some(({ text }) => OPAQUE.has(text))) return undefined;
    const outline = new Outline(tokens);
    return outline.#readHead() ? outline : undefined;
  }

  text(at: number): string | undefined {
    return this.#tokens[at]?.text;
  }

  partner(at: number): number {
    return this.#tokens[at].partner;
  }

  within(at: number): number {
    return this.#tokens[at].within;
  }

  /** Where the body has this name, other than as a property. */
  mentions(name: string): number[] {
    return this.#tokens.flatMap(({ text }, at) =>
      text === name && at >= this.#body && !this.isDot(at - 1) ? at : [],
    );
  }

  isDot(at: number): boolean {
    return this.text(at) === "." || this.text(at) === "?.";
  }

  /** What is declared, if the tokens from `start` up to `end` are all that a declaration gives it. */
  declaredAs(start: number, end: number): { target: Parameter; at: number } | undefined {
    if (this.text(start - 1) !== "=") return undefined;
    const isPattern = this.text(start - 2) === "}";
    const at = isPattern ? this.partner(start - 2) : start - 2;
    const target = isPattern ? this.#patternAt(at) : this.text(at);
    const next = this.text(end);
    const isWhole =
      next === ";" || next === "," || (isName(next) && !/^in(stanceof)?$/.test(`${next}`));
    return target && isWhole && DECLARES.has(this.text(at - 1)) ? { target, at } : undefined;
  }

  /** Whether the token may belong to an inner function, which can run after this one has returned. */
  isInClosure(at: number): boolean {
    this.#closures ??= this.#tokens.flatMap(
      (_, it) => (it > this.#body && this.#closureAt(it)) || [],
    );
    return this.#closures.some(([start, end]) => start <= at && at < end);
  }

  #readHead(): boolean {
    if (this.text(0) === "async") return false;
    if (this.text(1) === "=>") {
      this.#body = this.parameters.push(this.text(0) as string);
      return true;
    }
    // A method's name may be computed or quoted.
    let at = /^["'[]/.test(`${this.text(0)}`) ? Math.max(0, this.partner(0)) + 1 : 0;
    while (isName(this.text(at))) at++;
    if (this.text(at) !== "(") return false;
    this.#body = this.partner(at++) + 1;
    while (at < this.#body - 1) {
      const text = this.text(at);
      const parameter = isName(text) ? text : this.#patternAt(at);
      if (parameter === undefined) return false;
      this.parameters.push(parameter);
      at = Math.max(at, this.partner(at)) + 1;
      if (this.text(at) === ",") at++;
    }
    return true;
  }

  #patternAt(start: number): Pattern | undefined {
    if (this.text(start) !== "{") return undefined;
    const pattern: Pattern = [];
    for (let at = start + 1; at < this.partner(start); ) {
      const key = this.text(at++) as string;
      const isRenamed = this.text(at) === ":";
      const name = isRenamed ? (this.text(at + 1) as string) : key;
      if (!isName(key) || !isName(name)) return undefined;
      pattern.push([key, name]);
      if (isRenamed) at += 2;
      if (this.text(at) === ",") at++;
    }
    return pattern;
  }

  /** The extent of the function whose arrow, or whose body's brace, this token is. */
  #closureAt(at: number): [number, number][] | undefined {
    const head = this.text(at - 1) === ")" ? this.partner(at - 1) : undefined;
    if (this.text(at) === "=>") return [[head ?? at - 1, this.#endOfArrow(at)]];
    if (this.text(at) !== "{" || head === undefined) return undefined;
    const isStatement = STATEMENTS.has(this.text(head - 1)) && this.#isBlock(this.within(at));
    return isStatement ? undefined : [[head, this.partner(at)]];
  }

  #endOfArrow(arrow: number): number {
    if (this.text(arrow + 1) === "{") return this.partner(arrow + 1);
    const within = this.within(arrow);
    const end = within < 0 ? this.#tokens.length : this.partner(within);
    for (let at = arrow; at < end; at++)
      if (this.within(at) === within && /^[,;]$/.test(this.text(at) as string)) return at;
    return end;
  }

  /** In an object, `if () {}` would be a method. */
  #isBlock(brace: number): boolean {
    return this.text(brace) === "{" && BEFORE_BLOCK.has(this.text(brace - 1));
  }
}
