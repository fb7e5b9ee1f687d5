// Proves from a body's source that what an entry's `at` gives is dropped before any row can move.
import { Access } from "../../schema/conditions.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Proof } from "./accessor-use.js";
import { Outline } from "./outline.js";
import { oneOf } from "./tokens.js";

const OTHER_METHODS = oneOf("has add remove");

export interface Body {
  readonly source: string;
  /** The place of the context among its parameters. */
  readonly context: number;
  /** Whether rows stay where they are until it returns. */
  readonly isIteration: boolean;
}

/** For the component under this key, which is read-only. In doubt, false. */
export function onlyGlancesAt(body: Body, key: string, info: ComponentInfo): boolean {
  const source = Outline.of(body.source);
  const pattern = source?.parameters[body.context];
  if (source === undefined || !Array.isArray(pattern)) return false;
  const proof = new Proof(new Access(info), true);
  const holdsAt = (at: number) => {
    if (!source.isDot(at + 1)) return false;
    if (OTHER_METHODS.has(source.text(at + 2))) return true;
    if (source.text(at + 2) !== "at" || source.text(at + 3) !== "(") return false;
    const end = source.partner(at + 3) + 1;
    if (source.isDot(end)) return proof.givesCopy(source.text(end + 1) as string);
    const declared = source.declaredAs(at, end);
    if (declared === undefined) return false;
    const isKept = typeof declared.target === "string";
    if (isKept && (!body.isIteration || source.isInClosure(at))) return false;
    return proof.holdsFor(source, declared.target, declared.at);
  };
  return pattern.every(([own, name]) => own !== key || source.mentions(name).every(holdsAt));
}
