// Splits JavaScript into tokens, or gives up where that would take a parser.

export interface Token {
  readonly text: string;
  /** The bracket that it stands in, or -1. A closing bracket stands where its opening one does. */
  readonly within: number;
  /** For a bracket, the other one. */
  partner: number;
}

const NAME = /[\p{ID_Start}$_#][\p{ID_Continue}$\u200c\u200d]*/u;
const BLANK = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)/y;
const TOKEN = new RegExp(
  [
    NAME.source,
    /\.?\d[\w.]*/.source,
    /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/.source,
    /\.\.\.|\?\.(?!\d)|=>|\+\+|--|[=!]==?/.source,
    /(?:\*\*|<<|>>>?|&&|\|\||\?\?|[-+*/%&|^<>])=?|[()[\]{}.,;:?=!~`]/.source,
  ].join("|"),
  "uy",
);
/** A template's text, up to its end or its next substitution. */
const TEMPLATE_TEXT = /(?:[^`\\$]|\\[\s\S]|\$(?!\{))*(`|\$\{)/y;

export const oneOf = (words: string): ReadonlySet<string | undefined> => new Set(words.split(" "));
export const isName = (text = ""): boolean => NAME.exec(text)?.[0] === text;

const OPENERS = oneOf("( [ { ${");
const CLOSERS = oneOf(") ] }");
const OPERAND_FOLLOWS = oneOf(
  "await case delete do else in instanceof new of return throw typeof void yield break continue",
);
const HEADS = oneOf("if for while with await");

function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

/** Whether a slash after these tokens is certain to be no regular expression. */
function divides(tokens: readonly Token[]): boolean {
  const { text, partner } = tokens[tokens.length - 1] ?? { text: "" };
  if (text === ")") return !HEADS.has(tokens[partner - 1]?.text);
  return isName(text) ? !OPERAND_FOLLOWS.has(text) : /^(\]|\+\+|--|\.?\d.*)$/.test(text);
}

/** Without comments. A template is a backtick, and then its substitutions in brackets. */
export function tokensOf(source: string): Token[] | undefined {
  const tokens: Token[] = [];
  let [at, within] = [0, -1];
  function add(text: string): void {
    const partner = CLOSERS.has(text) ? within : -1;
    if (partner >= 0) [tokens[partner].partner, within] = [tokens.length, tokens[partner].within];
    tokens.push({ text, within, partner });
    if (OPENERS.has(text)) within = tokens.length - 1;
  }
  while (at < source.length) {
    const blank = matchAt(BLANK, source, at)?.[0];
    const text = blank ?? matchAt(TOKEN, source, at)?.[0];
    if (text === undefined) return undefined;
    at += text.length;
    if (blank !== undefined) continue;
    if (text[0] === "/" && !divides(tokens)) return undefined;
    const entersTemplate = text === "`" || (text === "}" && tokens[within]?.text === "${");
    add(text);
    if (!entersTemplate) continue;
    const rest = matchAt(TEMPLATE_TEXT, source, at);
    if (rest === null) return undefined;
    at += rest[0].length;
    if (rest[1] !== "`") add(rest[1]);
  }
  return within < 0 ? tokens : undefined;
}
