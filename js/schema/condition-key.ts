import type { Condition } from "./conditions.js";

/** With `not` only on leaves, and no operator directly inside its like. */
type Form = string | { readonly operator: "and" | "or"; readonly parts: ReadonlySet<Form> };

function textOf(form: Form): string {
  return typeof form === "string"
    ? form
    : `${form.operator}(${[...form.parts].map(textOf).sort()})`;
}

function formOf({ operator: own, parts, leaf }: Condition, isNegated: boolean): Form {
  if (leaf !== undefined) return isNegated ? `!${leaf.key}` : leaf.key;
  const operator = (own === "or") === isNegated ? "and" : "or";
  const inner = parts.flatMap((part) => {
    const form = formOf(part, isNegated !== (own === "not"));
    return typeof form !== "string" && form.operator === operator ? [...form.parts] : [form];
  });
  const distinct = new Set(new Map(inner.map((form) => [textOf(form), form])).values());
  return distinct.size === 1 ? inner[0] : { operator, parts: distinct };
}

/** Equal for conditions that differ only in order, grouping, repeats and where `not` stands. */
export const keyOf = (condition: Condition): string => textOf(formOf(condition, false));
