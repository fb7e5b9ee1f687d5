// What a context holds for each entry of `uses`. No method needs its `this`.

import { emit } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { Access } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import { checkOptions, EcsError, expected, isDictionary, show } from "../schema/errors/index.js";
import { generate, quote } from "../schema/generate.js";
import { type ComponentInfo, infoOf, Packed } from "../schema/info.js";
import { ChildOf, checkTarget, isHandle, pairOf } from "../schema/relations.js";
import type { Searches } from "../spatial/searches.js";
import { accessorsOf, glancing } from "../store/accessors.js";
import { add, changeAgain, remove, spawn } from "../store/structure.js";

const { opAdd, opRemove } = layout;
const CHILD_OF = infoOf(ChildOf);

export function componentEntry(
  storage: TrackedStorage,
  info: ComponentInfo,
  use: "write" | "read" | "glance",
) {
  const state = storage.components.stateOf(info);
  return {
    has: (entity: Entity) => storage.entities.isAlive(entity) && state.isOn(entity),
    at: use === "glance" ? glancing(new Access(info))(state) : accessorsOf(state, use === "write"),
    add(entity: Entity, values: unknown) {
      const bundle = info.bundle(values);
      if (!changeAgain(storage, opAdd, entity, bundle)) add(storage, entity, bundle);
    },
    remove(entity: Entity) {
      if (changeAgain(storage, opRemove, entity, info.definition)) return;
      if (storage.entities.isAlive(entity)) remove(storage, entity, info.definition);
    },
  };
}

export function relationEntry(storage: TrackedStorage, info: ComponentInfo) {
  const { components, entities } = storage;
  const state = components.stateOf(info);
  return {
    target: (entity: Entity) => state.targetOf(entity) || null,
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

function childOf(options: unknown): Packed[] {
  checkOptions(options, "spawn", ["parent"]);
  const { parent } = options;
  if (parent === undefined || parent === null) return [];
  checkTarget(parent, "parent");
  return [pairOf(CHILD_OF, parent)];
}

export interface Spawner extends Record<string, unknown> {
  spawn(values?: unknown, options?: unknown): void;
}

/** Kept for the process, so that a new world starts warm. */
const spawnerMakers = new WeakMap<Packed, (storage: TrackedStorage) => Spawner>();

/** Code of its own for each template, in which V8 knows the values' shapes. */
function generateSpawner(parts: Packed): (storage: TrackedStorage) => Spawner {
  const infos = parts.components.filter(({ kind }) => kind === "component");
  const notValues = (values: unknown) => expected("spawn takes values by component name", values);
  function wrongKey(values: object, name: string): EcsError {
    if (!isDictionary(values)) return notValues(values);
    const known = infos.map((info) => info.name).join(", ") || "none";
    const message = `the template has no component ${show(name)} with fields: it has ${known}`;
    return new EcsError("INVALID_ARGUMENT", message);
  }
  const cases = infos.map(
    ({ name }, at) =>
      `case ${quote(name)}: if (values[${quote(name)}] !== undefined) bundles.push(infos[${at}].packFleeting(values[${quote(name)}])); break;`,
  );
  return generate(
    { parts, infos, spawn, childOf, isDictionary, notValues, wrongKey },
    `return (storage) => Object.freeze({
      spawn(values, options) {
        const bundles = [parts];
        if (values !== undefined) {
          if (typeof values !== "object" || values === null) throw notValues(values);
          for (const name in values) {
            switch (name) { ${cases.join("\n")} default: throw wrongKey(values, name); }
          }
          if (bundles.length === 1 && !isDictionary(values)) throw notValues(values);
        }
        if (options !== undefined) bundles.push(...childOf(options));
        spawn(storage, ...bundles);
      },
    });`,
  );
}

export function templateEntry(storage: TrackedStorage, parts: Packed): Spawner {
  if (!spawnerMakers.has(parts)) spawnerMakers.set(parts, generateSpawner(parts));
  return spawnerMakers.get(parts)?.(storage) as Spawner;
}

/** Plain data with a spawner in the place of each template. */
export function dataEntry(data: unknown, spawnerOf: (template: Packed) => Spawner): unknown {
  const made = new Map<unknown, unknown>();
  function replaced(part: unknown): unknown {
    if (part instanceof Packed) return spawnerOf(part);
    if (typeof part !== "object" || part === null || ArrayBuffer.isView(part)) return part;
    if (!made.has(part)) {
      const entries = () => Object.entries(part).map(([key, it]) => [key, replaced(it)]);
      const copy = Array.isArray(part) ? part.map(replaced) : Object.fromEntries(entries());
      made.set(part, Object.freeze(copy));
    }
    return made.get(part);
  }
  return replaced(data);
}
