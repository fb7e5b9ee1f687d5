// What reading and writing exported entities share. `docs/saving-entities.md` describes the format.
import { EcsError, expected, isDictionary, isEcsError } from "../../schema/errors/index.js";

export const FORMAT = "colonnade/entities";
export const VERSION = 1;

/** The path of a property, as JavaScript would spell it. */
export const pathTo = (path: string, key: string): string =>
  /^[A-Za-z_$][\w$]*$/.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`;

export const wrong = (path: string, wants: string, value: unknown): EcsError =>
  expected(`${path} must be ${wants}`, value, "INVALID_VALUE");

export const mismatch = (path: string, problem: string): EcsError =>
  new EcsError("SNAPSHOT_MISMATCH", `${path}: ${problem}`);

/** With `keys`, it may have no others: a misspelt one would lose its value in silence. */
export function objectAt(path: string, value: unknown, keys?: readonly string[]) {
  if (!isDictionary(value)) throw wrong(path, "an object", value);
  const stranger = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (stranger === undefined) return value;
  const message = `${pathTo(path, stranger)} is unknown: ${path} can have ${keys?.join(", ")}`;
  throw new EcsError("INVALID_VALUE", message);
}

/** Without holes. */
export function listAt(path: string, value: unknown): unknown[] {
  if (Array.isArray(value)) return Array.from(value);
  throw wrong(path, "a list", value);
}

/** Puts the path before the errors of code that knows none. */
export function within<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    if (!isEcsError(thrown)) throw thrown;
    throw new EcsError(thrown.code, `${path}: ${thrown.message}`, { cause: thrown.cause });
  }
}
