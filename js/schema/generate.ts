let generated = 0;

/** A user's name as it may appear in generated code: as a string and nothing else. */
export const quote = (name: string): string => JSON.stringify(name);

/**
 * Evaluates a function body that sees the entries of `scope`. V8 keeps type feedback for each piece
 * of source, so code made for one component stays fast however many others a program has.
 */
export function generate<T>(scope: Record<string, unknown>, body: string): T {
  // V8 would let equal sources share their feedback.
  const source = `"use strict"; const { ${Object.keys(scope)} } = scope;\n${body}\n// ${generated++}`;
  return new Function("scope", source)(scope);
}
