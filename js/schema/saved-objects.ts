// The objects of an object component, to and from JSON by its `save` and `load`.
import { calling } from "./errors/check.js";
import { EcsError, show } from "./errors/index.js";
import type { ComponentInfo } from "./info.js";
import { fromJson, toJson } from "./plain.js";

export function saveOf({ name, traits: { save } }: ComponentInfo): (instance: unknown) => unknown {
  if (save !== undefined) return save;
  const remedy = "give it save and load, or declare it transient";
  throw new EcsError("NOT_SAVABLE", `the objects of ${name} cannot be saved: ${remedy}`);
}

export function saveObject(info: ComponentInfo, instance: unknown): unknown {
  const [{ name }, save] = [info, saveOf(info)];
  const saved = calling("NOT_SAVABLE", `save of ${name}`, () => save(instance));
  return toJson(saved, `what save of ${name} gave`);
}

/** `saved` is what `save` gave. */
export function loadObject({ name, traits }: ComponentInfo, saved: unknown): unknown {
  const instance = calling("SNAPSHOT_MISMATCH", `load of ${name}`, () => traits.load?.(saved));
  if (Object(instance) === instance) return instance;
  const message = `${name} needs a load that returns an object, but got ${show(instance)}`;
  throw new EcsError("SNAPSHOT_MISMATCH", message);
}

export const copyOfObject = (info: ComponentInfo, instance: unknown): unknown =>
  loadObject(info, fromJson(saveObject(info, instance)));
