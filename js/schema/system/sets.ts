import type { SystemSet } from "../api/schedule.js";
import { checkName, expected, LABEL, printByLabel } from "../errors/index.js";

export const setLabel = (name: string): string => `set ${JSON.stringify(name)}`;

export class SetInfo {
  constructor(readonly name: string) {}

  get [LABEL](): string {
    return setLabel(this.name);
  }
}

printByLabel(SetInfo);

/** Names a group of systems. The name is its identity, in any number of worlds. */
export function systemSet(name: string): SystemSet {
  checkName(name, "a set");
  return Object.freeze(new SetInfo(name)) as unknown as SystemSet;
}

export function setInfoOf(value: unknown): SetInfo {
  if (value instanceof SetInfo) return value;
  throw expected("expected a set, as systemSet(name) returns it", value);
}
