// Plain data as JSON, with nothing lost. An array's first element says what it stands for.
import { EcsError, isPlainObject, isRecord, show } from "./errors/index.js";
import { ARRAYS, isNumberArray, type NumberArray } from "./fields/codec.js";

export const MAX_DEPTH = 200;
const ARRAYS_BY_NAME = new Map(Object.values(ARRAYS).map((Typed) => [Typed.name, Typed]));

/** Its constructor's name if it is a built-in, in whatever realm. */
const builtIn = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

/** `owner` is who gave the value, for errors. */
export function toJson(value: unknown, owner: string, depth = 0): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (Object.is(value, -0)) return ["number", "-0"];
    return Number.isFinite(value) ? value : ["number", `${value}`];
  }
  if (value === undefined) return ["undefined"];
  if (typeof value === "bigint") return ["bigint", value.toString(16)];
  if (depth >= MAX_DEPTH) {
    const message = `${owner} holds a cycle, or is nested over ${MAX_DEPTH} deep`;
    throw new EcsError("NOT_SAVABLE", message);
  }
  const inner = (part: unknown) => toJson(part, owner, depth + 1);
  const kind = builtIn(value);
  if (kind === "Array" || kind === "Set" || (ARRAYS_BY_NAME.has(kind) && isNumberArray(value)))
    return [kind, ...Array.from(value as NumberArray, inner)];
  if (kind === "Map") return [kind, ...[...(value as Map<unknown, unknown>)].flat().map(inner)];
  if (kind === "Date") return [kind, inner((value as Date).getTime())];
  if (isPlainObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, inner(part)]));
  const isInstance = isRecord(value) && kind === "Object";
  const what = isInstance ? `an instance of ${value.constructor?.name}` : show(value);
  const plain = "numbers, text, lists, plain objects, maps, sets, dates and typed arrays";
  throw new EcsError("NOT_SAVABLE", `${owner} holds ${what}, but only ${plain} can be saved`);
}

/** Throws some error for what `toJson` cannot have given. */
export function fromJson(json: unknown, depth = 0): unknown {
  if (typeof json !== "object" || json === null) return json;
  if (depth > MAX_DEPTH) throw new RangeError("it is nested too deeply");
  const inner = (part: unknown) => fromJson(part, depth + 1);
  if (!Array.isArray(json))
    return Object.fromEntries(Object.entries(json).map(([key, part]) => [key, inner(part)]));
  const [kind, ...parts] = json;
  if (kind === "undefined") return undefined;
  if (kind === "number") return Number(parts[0]);
  if (kind === "bigint")
    return parts[0].startsWith("-") ? -BigInt(`0x${parts[0].slice(1)}`) : BigInt(`0x${parts[0]}`);
  const values = parts.map(inner);
  if (kind === "Array") return values;
  if (kind === "Set") return new Set(values);
  if (kind === "Date") return new Date(values[0] as number);
  if (kind === "Map")
    return new Map(values.flatMap((key, at) => (at % 2 ? [] : [[key, values[at + 1]] as const])));
  const Typed = ARRAYS_BY_NAME.get(kind);
  if (Typed === undefined) throw new TypeError(`${show(kind)} is no kind of value`);
  return new Typed(values as number[]);
}
