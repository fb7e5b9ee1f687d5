// A definition that is made again, as by a hot reload, serves as the first of its name and shape.
import { EcsError } from "./errors/index.js";
import { typeTextOf } from "./fields/type-text.js";
import type { FieldTypeInfo } from "./fields/types.js";
import { ComponentInfo, type Kind, type Traits } from "./info.js";
import { toJson } from "./plain.js";
import { WeakValues } from "./weak-values.js";

type Types = readonly (readonly [string, FieldTypeInfo])[];

const firsts = new WeakValues<ComponentInfo>();

/** All that a store, a snapshot or a packet knows of a definition. */
function shapeOf(kind: Kind, name: string, types: Types, traits: Traits): string {
  const { sparse, transient, exclusive, acyclic, outside } = traits;
  const { version = 0, onTargetDespawn = "clear" } = traits;
  const flags = [sparse, transient, exclusive, acyclic].map(Boolean);
  const fields = types.map(([key, { codec, initial }]) => [key, typeTextOf(codec), initial]);
  return JSON.stringify(
    toJson([kind, name, fields, flags, version, onTargetDespawn, outside], name),
  );
}

const hasFunctions = ({ methods = {}, factory, migrate }: Traits) =>
  Object.keys(methods).length > 0 || factory !== undefined || migrate !== undefined;

/**
 * Without functions it is the first itself. Functions may close over one room's own things, so a
 * definition that has any is a twin: another object under the first one's numbers.
 */
export function infoFor(kind: Kind, name: string, types: Types, traits: Traits): ComponentInfo {
  const shape = shapeOf(kind, name, types, traits);
  const first = firsts.get(shape);
  if (first !== undefined && !hasFunctions(first.traits) && !hasFunctions(traits)) return first;
  const info = new ComponentInfo(kind, name, types, traits, first);
  if (first === undefined) firsts.set(shape, info);
  return info;
}

/** `owner` has another definition of this name. */
export function otherShape(owner: "world" | "replica", name: string): EcsError {
  const problem = `this ${owner} has another definition named ${name}, with other fields, defaults or options`;
  const remedy = `rename one of them or, after a hot reload, make a new ${owner}`;
  return new EcsError("DUPLICATE_NAME", `${problem}: ${remedy}`);
}
