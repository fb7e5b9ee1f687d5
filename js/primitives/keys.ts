import { checkInteger } from "../schema/errors/index.js";

const MAX_KEY = 2 ** 31 - 1;

export const isKey = (value: unknown): value is number =>
  typeof value === "number" && (value & MAX_KEY) === value;

export function checkKey(value: number): void {
  if (!isKey(value)) checkInteger(value, "a key (for an entity, its indexOf)", 0, MAX_KEY);
}
