// The list of definitions that a replicator or a replica is given.
import { EcsError, expected, isRecord } from "../../schema/errors/index.js";
import { type ComponentInfo, FieldInfo, findInfo } from "../../schema/info.js";
import { otherShape } from "../../schema/twins.js";

export type Definitions = ReadonlyMap<string, ComponentInfo>;

export function checkList(list: unknown, what: string): asserts list is unknown[] {
  if (!Array.isArray(list)) throw expected(`${what} must be a list`, list);
}

/** Whether it is a `{ component, to }`, and not a definition alone. */
export const isEntry = (given: unknown): given is Record<string, unknown> =>
  isRecord(given) && "component" in given && !findInfo(given) && !(given instanceof FieldInfo);

/** Of a definition, or of an entry's. */
export function replicableInfo(given: unknown): ComponentInfo {
  const definition = isEntry(given) ? given.component : given;
  const info = findInfo(definition);
  if (info !== undefined && info.kind !== "object" && info.kind !== "resource") return info;
  const rule =
    "only components, tags, relations, singletons, tilemaps and events can be replicated";
  throw expected(rule, definition);
}

export function byName(infos: readonly ComponentInfo[]): Definitions {
  const named = new Map<string, ComponentInfo>();
  for (const info of infos) {
    if (named.has(info.name))
      throw new EcsError("DUPLICATE_NAME", `${info.name} is listed twice: keep one of them`);
    named.set(info.name, info);
  }
  return named;
}

/** The replica's own form of a definition. One of another shape would seem absent from every entity. */
export function ownInfo(definitions: Definitions, info: ComponentInfo): ComponentInfo {
  const own = definitions.get(info.name) ?? info;
  if (own.id === info.id) return own;
  throw otherShape("replica", info.name);
}
