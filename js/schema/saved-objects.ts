// The objects of an object component, to and from JSON by its `save` and `load`.
import { failure, show } from "./check.js";
import { EcsError } from "./errors.js";
import type { ComponentInfo } from "./info.js";
import { fromJson, toJson } from "./plain.js";

export function saveOf({ name, traits: { save } }: ComponentInfo): (instance: unknown) => unknown {
  if (save !== undefined) return save;
  const remedy = "give it save and load, or declare it transient";
  throw new EcsError("NOT_SAVABLE", `the objects of ${name} cannot be saved: ${remedy}`);
}

export function saveObject(info: ComponentInfo, instance: unknown): unknown {
  const [{ name }, save] = [info, saveOf(info)];
  let saved: unknown;
  try {
    saved = save(instance);
  } catch (thrown) {
    throw failure("NOT_SAVABLE", `save of ${name}`, thrown);
  }
  return toJson(saved, `what save of ${name} gave`);
}

/** `saved` is what `save` gave. */
export function loadObject({ name, traits }: ComponentInfo, saved: unknown): unknown {
  let instance: unknown;
  try {
    instance = traits.load?.(saved);
  } catch (thrown) {
    throw failure("SNAPSHOT_MISMATCH", `load of ${name}`, thrown);
  }
  if (Object(instance) === instance) return instance;
  const message = `${name} needs a load that returns an object, but got ${show(instance)}`;
  throw new EcsError("SNAPSHOT_MISMATCH", message);
}

export const copyOfObject = (info: ComponentInfo, instance: unknown): unknown =>
  loadObject(info, fromJson(saveObject(info, instance)));
