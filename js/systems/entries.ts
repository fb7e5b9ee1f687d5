// What a context holds for each entry of `uses`. No method needs its `this`.

import { emit } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Entity } from "../schema/entity.js";
import { EcsError, expected, isDictionary, show } from "../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { checkTarget, isHandle, pairOf } from "../schema/relations.js";
import type { Searches } from "../spatial/searches.js";
import { accessorsOf } from "../store/accessors.js";
import { add, remove, spawn } from "../store/structure.js";

export function componentEntry(storage: TrackedStorage, info: ComponentInfo, writable: boolean) {
  const state = storage.components.stateOf(info);
  return {
    has: (entity: Entity) => storage.entities.isAlive(entity) && state.isOn(entity),
    at: accessorsOf(state, writable),
    add: (entity: Entity, values: unknown) => add(storage, entity, info.bundle(values)),
    remove(entity: Entity) {
      if (storage.entities.isAlive(entity)) remove(storage, entity, info.definition);
    },
  };
}

export function relationEntry(storage: TrackedStorage, info: ComponentInfo) {
  const { components, entities } = storage;
  const state = components.stateOf(info);
  return {
    target: (entity: Entity) => (entities.isAlive(entity) && state.targetOf(entity)) || null,
    has: (entity: Entity, target: Entity) =>
      entities.isAlive(entity) && isHandle(target) && state.isOn(entity, target),
    add(entity: Entity, target: Entity, values: unknown) {
      checkTarget(target, info.name);
      add(storage, entity, pairOf(info, target, info.bundle(values)));
    },
    remove(entity: Entity, ...target: Entity[]) {
      if (!entities.isAlive(entity)) return;
      if (target.length === 0) remove(storage, entity, info.definition);
      else if (isHandle(target[0])) remove(storage, entity, pairOf(info, target[0]));
    },
  };
}

export function eventEntry(storage: TrackedStorage, info: ComponentInfo) {
  return { emit: (values: unknown) => emit(storage, info.bundle(values)) };
}

export function spatialEntry(searches: Searches) {
  const methods = ["within", "count", "nearest", "raycast", "inBox", "pairs"] as const;
  return Object.fromEntries(methods.map((name) => [name, searches[name].bind(searches)]));
}

export function templateEntry(
  storage: TrackedStorage,
  parts: Packed,
  settable: readonly ComponentInfo[],
) {
  const byName = new Map(settable.map((info) => [info.name, info]));
  function override(name: string, values: unknown): Packed {
    const info = byName.get(name);
    if (info !== undefined) return info.bundle(values);
    const known = [...byName.keys()].join(", ") || "none";
    const message = `the template has no component ${show(name)} with fields: it has ${known}`;
    throw new EcsError("INVALID_ARGUMENT", message);
  }
  return {
    spawn(values: unknown = {}) {
      if (!isDictionary(values)) throw expected("spawn takes values by component name", values);
      const bundles = [parts];
      for (const name in values) bundles.push(override(name, values[name]));
      spawn(storage, ...bundles);
    },
  };
}
