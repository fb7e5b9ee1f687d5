// Proves from an `each` callback's source that an accessor neither leaves it nor is copied.
//
// A callback's source picks its accessor. If its tokens show that it only reads and writes fields,
// it gets one that V8 never allocates. Any doubt gives one with getters of its own, which a spread
// can see. Defining those is slow, so it is made once for each entity, and it works only in an
// iteration that has reached that entity.
import type { Access } from "../../schema/conditions.js";
import type { Callback } from "../../schema/system/system.js";
import { sourceOf } from "../callback-source.js";
import { Outline, type Parameter } from "./outline.js";
import { oneOf } from "./tokens.js";

const TESTS_AFTER = oneOf("=== !== == != && ?");
const TESTS_BEFORE = oneOf("=== !== == != ! typeof");
const GOES_ON = oneOf("[ ( `");
const [BEFORE_CONDITION, AFTER_CONDITION] = [oneOf("( && ||"), oneOf(") ||")];
const ASSIGNS = oneOf("= ||= &&= ??=");
const VIEWS = oneOf("buffer tuple array");

/** As an optional accessor is tested for null. */
function isOnlyTested(source: Outline, at: number): boolean {
  const [before, after] = [source.text(at - 1), source.text(at + 1)];
  if (TESTS_AFTER.has(after) || (TESTS_BEFORE.has(before) && !GOES_ON.has(after))) return true;
  const keyword = source.within(at) - 1;
  const isInIf = source.text(keyword) === "if" && !source.isDot(keyword - 1);
  if (!(isInIf && BEFORE_CONDITION.has(before) && AFTER_CONDITION.has(after))) return false;
  // As in `if (kept = kept || p)`.
  for (let it = keyword; it < at; it++) if (ASSIGNS.has(source.text(it))) return false;
  return true;
}

/** Whether the list or buffer that the token names is only indexed, measured or replaced. */
function isViewUsedInPlace(source: Outline, at: number): boolean {
  const after = source.text(at + 1);
  if (after === "[") return source.text(source.partner(at + 1) + 1) !== "(";
  return after === "=" || (after === "." && source.text(at + 2) === "length");
}

export class Proof {
  /** Those that are being proved, or have been. */
  readonly #methods = new Set<string>();

  constructor(
    private readonly access: Access,
    private readonly checks: boolean,
  ) {}

  /** A variable is declared at the token `declaredAt`. */
  holdsFor(source: Outline, parameter: Parameter, declaredAt = -1): boolean {
    if (typeof parameter !== "string") return parameter.every(([key]) => this.givesCopy(key));
    return source
      .mentions(parameter)
      .every((at) => at === declaredAt || (!source.isInClosure(at) && this.#holdsAt(source, at)));
  }

  #holdsAt(source: Outline, at: number): boolean {
    if (!source.isDot(at + 1)) {
      const target = source.declaredAs(at, at + 1)?.target;
      return Array.isArray(target) ? this.holdsFor(source, target) : isOnlyTested(source, at);
    }
    const key = source.text(at + 2) as string;
    const kind = this.#kindOf(key);
    if (kind === undefined) return source.text(at + 3) === "(" && this.#holdsInMethod(key);
    if (kind === "buffer" && this.checks && !this.access.writable) return false;
    return !VIEWS.has(kind) || isViewUsedInPlace(source, at + 2);
  }

  #holdsInMethod(name: string): boolean {
    const { methods = {} } = this.access.info.traits;
    if (!Object.hasOwn(methods, name)) return false;
    if (this.#methods.has(name)) return true;
    this.#methods.add(name);
    const source = Outline.of(sourceOf(methods[name] as Callback));
    return source !== undefined && this.holdsFor(source, "this");
  }

  #kindOf(key: string): string | undefined {
    return this.access.info.fields.find(({ name }) => name === key)?.codec.kind;
  }

  givesCopy(key: string): boolean {
    const kind = this.#kindOf(key);
    return kind !== undefined && !VIEWS.has(kind);
  }
}

/** For each argument, whether the callback only reads and writes its fields. In doubt, false. */
export function usesOnlyFields(text: string, accesses: readonly Access[], checks: boolean) {
  const source = Outline.of(text);
  return accesses.map(
    (access, at) =>
      source !== undefined &&
      new Proof(access, checks).holdsFor(source, source.parameters[at] ?? []),
  );
}
