// Cuts what is typed into the search box into its terms.
import { EcsError } from "../../index.js";
import { show } from "../../schema/errors/index.js";

const MAX_LENGTH = 256;
const TERM =
  /(!\s*)?((?:"[^"]*"?|[^\s"!=<>~,&])+)(?:\s*([!=]==?|<=|>=|[=<>~])\s*((?:"[^"]*"?|[^\s",&])*))?|([^\s,&]+)/g;

/** As programmers type them. */
const SPELLINGS: Record<string, string> = { "==": "=", "===": "=", "!==": "!=" };

export interface Words {
  readonly isReversed: boolean;
  /** With its quotes, which make text of what would be a handle or a prefix. */
  readonly word: string;
  readonly comparison?: { readonly operator: string; readonly operand: string };
}

export const unquoted = (text: string) => text.replaceAll('"', "");

export const wrongSearch = (message: string) => new EcsError("INVALID_QUERY", message);

export function wordsOf(text: string): Words[] {
  if (text.length > MAX_LENGTH)
    throw wrongSearch(`a search may have at most ${MAX_LENGTH} characters`);
  return Array.from(text.matchAll(TERM), ([whole, negation, word, operator, operand, stray]) => {
    if (stray !== undefined)
      throw wrongSearch(`${show(stray)} is no term: write !Frozen or Health.now < 50`);
    if (operand === "")
      throw wrongSearch(`${show(whole.trim())} lacks a value; an empty text is ""`);
    const comparison = operator
      ? { operator: SPELLINGS[operator] ?? operator, operand: unquoted(operand) }
      : undefined;
    return { isReversed: negation !== undefined, word, comparison };
  });
}
