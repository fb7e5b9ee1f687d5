import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { type ComponentInfo, EventField, type FieldInfo, fieldOf } from "../schema/info.js";
import { isFloat } from "./fields.js";

export function checkList(list: unknown, what: string): asserts list is unknown[] {
  if (!Array.isArray(list)) throw expected(`${what} must be a list`, list);
}

/** Options take an event's field like any other. */
export const unwrapped = (field: unknown): unknown =>
  field instanceof EventField ? field.field : field;

export function byName(infos: readonly ComponentInfo[]): Map<string, ComponentInfo> {
  const named = new Map<string, ComponentInfo>();
  for (const info of infos) {
    if (named.has(info.name)) {
      throw new EcsError("DUPLICATE_NAME", `${info.name} is listed twice: keep one of them`);
    }
    named.set(info.name, info);
  }
  return named;
}

/** Reads an option like `[[Position.x, setting], …]`, whose fields are floats of the listed. */
export function floatSettings<Setting>(
  list: unknown,
  option: string,
  listed: ReadonlyMap<string, ComponentInfo>,
  { wants, accepts }: { wants: string; accepts: (setting: unknown) => boolean },
): Map<FieldInfo, Setting> {
  checkList(list, option);
  const settings = new Map<FieldInfo, Setting>();
  for (const entry of list) {
    if (!Array.isArray(entry) || entry.length !== 2) {
      throw expected(`each entry of ${option} must be a list of a field and ${wants}`, entry);
    }
    const [field, setting] = [fieldOf(unwrapped(entry[0])), entry[1]];
    if (!isFloat(field.codec) || listed.get(field.component.name) !== field.component) {
      throw expected(`${option} takes float fields of the definitions that are listed`, field);
    }
    if (!accepts(setting)) throw expected(`${option} of ${field.path} must be ${wants}`, setting);
    settings.set(field, setting);
  }
  return settings;
}
