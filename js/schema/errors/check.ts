import { EcsError, type EcsErrorCode } from "./error.js";

const MAX_NAME_LENGTH = 256;
export const LONE_SURROGATE = /\p{Surrogate}/u;

/** Implemented by Colonnade's own objects, to say what they are in a message. */
export const LABEL = Symbol("label");

/** What `console.log` calls, in Node and Deno. */
export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

export function printLabel(this: { [LABEL]: string }): string {
  return `[${this[LABEL].replace(/^(the|a) /, "")}]`;
}

/** Keeps the insides of these classes out of users' logs. */
export function printByLabel(...classes: { prototype: { [LABEL]: string } }[]): void {
  for (const { prototype } of classes)
    Object.defineProperty(prototype, INSPECT, { value: printLabel });
}

/** Whether it is a buffer that was transferred, or a typed array whose memory is gone. Any use would throw. */
export function isDetached(value: ArrayBufferLike | ArrayBufferView): boolean {
  if (value.byteLength > 0) return false;
  try {
    if (!ArrayBuffer.isView(value)) new Uint8Array(value);
    else Uint8Array.prototype.at.call(value, 0);
    return false;
  } catch {
    return true;
  }
}

/** A short description of any value. It calls none of the user's conversions. */
export function show(value: unknown): string {
  if (typeof value === "string")
    return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return String(value);
  const object = value as { [LABEL]?: string };
  if (object[LABEL] !== undefined) return object[LABEL];
  if (typeof value === "function") return "a function";
  if (Array.isArray(value)) return `an array of ${value.length}`;
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Object") return "an object";
  const named = `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
  const isTyped = ArrayBuffer.isView(value) && "length" in value;
  if ((isTyped || kind === "ArrayBuffer") && isDetached(value as ArrayBuffer))
    return `${named} that is detached, as after a transfer`;
  return isTyped ? `${named} of ${value.length}` : named;
}

export function expected(
  what: string,
  value: unknown,
  code: EcsErrorCode = "INVALID_ARGUMENT",
): EcsError {
  return new EcsError(code, `${what}, but got ${show(value)}`);
}

export function checkName(name: unknown, what: string): asserts name is string {
  const fits = typeof name === "string" && name.length > 0 && name.length <= MAX_NAME_LENGTH;
  if (fits && !LONE_SURROGATE.test(name)) return;
  const rule = `the name of ${what} must be text of 1 to ${MAX_NAME_LENGTH} characters`;
  throw expected(rule, name, "INVALID_DEFINITION");
}

export function checkNumber(value: unknown, what: string): number {
  if (typeof value === "number") return value;
  throw expected(`${what} must be a number`, value);
}

export function checkInteger(
  value: unknown,
  what: string,
  min: number,
  max: number,
  code?: EcsErrorCode,
): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max)
    return value as number;
  throw expected(`${what} must be a whole number from ${min} to ${max}`, value, code);
}

export function checkFunction(value: unknown, what: string): void {
  if (typeof value !== "function") throw expected(`${what} must be a function`, value);
  // Calling one would run none of it.
  if (/Generator/.test({}.toString.call(value))) refuseAsync(value, what);
}

/** Nothing waits for a promise, and as a condition it would always hold. */
export function refuseAsync(callback: unknown, who: string): void {
  if (!/^\[object (Async|Generator)/.test({}.toString.call(callback))) return;
  const message = `${who} must finish before it returns: it cannot be async or a generator`;
  throw new EcsError("INVALID_DEFINITION", message);
}

/** Text does not count. */
export function isIterable(value: unknown): value is Iterable<unknown> {
  if (typeof value !== "object" || value === null) return false;
  const iterates = typeof (value as Iterable<unknown>)[Symbol.iterator] === "function";
  return iterates && !(ArrayBuffer.isView(value) && isDetached(value));
}

export function checkIterable<T>(value: Iterable<T>, what: string): Iterable<T> {
  if (typeof value === "string" || isIterable(value)) return value;
  throw expected(`${what} must be a list, or another iterable`, value);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether its contents are its properties, unlike those of a map, a promise or a bundle. */
export function isDictionary(value: unknown): value is Record<string, unknown> {
  const isLiteral = typeof value === "object" && value?.constructor === Object;
  const kind = isLiteral ? "[object Object]" : Object.prototype.toString.call(value);
  return (
    (kind === "[object Object]" || kind === "[object Module]") && !(LABEL in (value as object))
  );
}

/** No instance of a class, in whatever realm it was made. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  const prototype = isRecord(value) && (Object.getPrototypeOf(value) ?? Object.prototype);
  return prototype && Object.getPrototypeOf(prototype) === null;
}

/** A misspelt option would otherwise be ignored in silence. */
export function checkOptions<T>(
  options: T,
  what: string,
  known: readonly string[],
): asserts options is T & Record<string, unknown> {
  if (!isDictionary(options)) throw expected(`${what} takes an object of options`, options);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const message = `${what} has no option ${show(unknown)}: its options are ${known.join(", ")}`;
  throw new EcsError("INVALID_ARGUMENT", message);
}

/** For what was thrown while `out` was filled. A test beforehand would cost more than the copy. */
export function unfilled(out: unknown, thrown: unknown): unknown {
  if (out === undefined || Object.isExtensible(out)) return thrown;
  const message = "out is frozen or sealed: give an object that can be written";
  return new EcsError("INVALID_ARGUMENT", message, { cause: thrown });
}

/** Wraps what a user's function threw. */
export function failure(code: EcsErrorCode, who: string, cause: unknown): EcsError {
  const text = (cause as Error | undefined)?.message;
  const message = `${who} threw: ${typeof text === "string" ? text : show(cause)}`;
  return new EcsError(code, message, { cause });
}

/** Runs a user's code, and wraps what that throws. */
export function calling<T>(code: EcsErrorCode, who: string, call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw failure(code, who, thrown);
  }
}
