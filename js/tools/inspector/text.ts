// Values travel as text both ways, since JSON has no NaN, infinity or −0.
import { EcsError, type TypeDescription } from "../../index.js";
import { show } from "../../schema/errors/index.js";
import { ARRAYS } from "../../schema/fields/codec.js";
import { INTEGER_RANGES, type IntegerRange } from "../../schema/fields/range.js";

const LIST_ELEMENT = /"(?:[^"\\]|\\.)*"|[^,\s]+/gs;
const MEMBERS_SHOWN = 10;
const LARGEST: Record<string, string> = { f32: "3.4e38", f64: "1.79e308" };

export const cut = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most)}…` : text;

/** The shortest text that gives the same single-precision number. */
function textOfFloat(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return `${rounded}`;
  }
  return `${Number(value.toPrecision(9))}`;
}

const isQuoted = ({ type }: TypeDescription) => ["string", "enum", "bytes"].includes(type);

/** Longer than `most` only if it is not the whole value, of which no more is then spelt. */
export function textOf(value: unknown, { type, element }: TypeDescription, most: number): string {
  if (element !== undefined) {
    let text = "";
    for (const item of value as unknown[]) {
      if (text.length > most) break;
      const spelt = textOf(item, element, most);
      text += `${text && ", "}${isQuoted(element) ? JSON.stringify(spelt) : spelt}`;
    }
    return `[${text}]`;
  }
  if (type === "bytes") return Buffer.from((value as Uint8Array).subarray(0, most)).toString("hex");
  if (Object.is(value, -0)) return "-0";
  return type === "f32" ? textOfFloat(value as number) : String(value);
}

const wrong = (text: string, wanted: string) =>
  new EcsError("INVALID_VALUE", `${show(text)} is not ${wanted}`);

const listed = (members: readonly unknown[]) =>
  members.slice(0, MEMBERS_SHOWN).map(show).join(", ") +
  (members.length > MEMBERS_SHOWN ? ", …" : "");

export function numberOf(text: string): number {
  const number = text.trim() === "" ? Number.NaN : Number(text);
  if (Number.isNaN(number) && text.trim() !== "NaN") throw wrong(text, "a number");
  return number;
}

/** A call would store an infinity for what is too large. */
function floatOf(text: string, type: string): number {
  const number = numberOf(text);
  const stored = type === "f32" ? Math.fround(number) : number;
  if (Math.abs(stored) !== Infinity || text.includes("Infinity")) return number;
  throw wrong(text, `within the range of an ${type}, which ends at ±${LARGEST[type]}`);
}

/** A call would cut a fraction off, which nobody who types one means. */
function integerOf(text: string, { min, max }: IntegerRange): number {
  const number = numberOf(text);
  if (Number.isInteger(number) && number >= min && number <= max) return number;
  throw wrong(text, `a whole number from ${min} to ${max}`);
}

function unquoted(text: string): string {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    throw wrong(text, "text in double quotes");
  }
}

/** The reverse of `textOf`. Sizes are left to the world to check. */
export function valueOfText(text: string, { type, element, members }: TypeDescription): unknown {
  const trimmed = text.trim();
  if (type === "string") return text;
  if (element !== undefined) {
    const items = trimmed.replace(/^\[|\]$/g, "").match(LIST_ELEMENT) ?? [];
    return items.map((item) => valueOfText(unquoted(item), element));
  }
  if (members !== undefined) {
    const member = members.find((it) => `${it}` === text);
    if (member === undefined) throw wrong(text, `a member of that enum: ${listed(members)}`);
    return member;
  }
  if (type === "bytes") {
    const digits = trimmed.replace(/^0x|\s/gi, "");
    if (!/^([\da-f]{2})*$/i.test(digits)) throw wrong(text, "pairs of hexadecimal digits");
    return Buffer.from(digits, "hex");
  }
  if (type === "bool") {
    if (trimmed !== "true" && trimmed !== "false") throw wrong(text, "true or false");
    return trimmed === "true";
  }
  if (type === "ref" && (trimmed === "" || trimmed === "null")) return null;
  if (type in LARGEST) return floatOf(text, type);
  const range = INTEGER_RANGES[ARRAYS[type]?.name];
  return range === undefined ? numberOf(text) : integerOf(text, range);
}
