import type { Entity, World } from "../../index.js";
import { same } from "../../model/same.js";
import { mapRefs, type Values } from "./shapes.js";
import { type Part, type State, stateOf } from "./state.js";

/**
 * In the order in which they are applied. Pairs go before any comes, so no cycle forms on the way.
 * `link` adds a pair, and `mend` sets the references that are still null.
 * The values of a `paint` are a tilemap's cells, by place.
 */
export const OPS = [
  "spawn",
  "disable",
  "remove",
  "add",
  "link",
  "set",
  "mend",
  "paint",
  "enable",
  "despawn",
] as const;

export interface Change {
  readonly op: (typeof OPS)[number];
  /** `null` for singletons. That of a spawn is dead, and comes back under a new handle. */
  entity: Entity | null;
  readonly parts: Part[];
  readonly space?: string;
}

/** The changes that take a world from one state to another. */
export type Patch = Change[];
export type Renames = ReadonlyMap<Entity | null, Entity>;

export const sizeOf = (patch: Patch) =>
  patch.reduce(
    (size, { op, parts }) =>
      size + Math.max(op === "paint" ? Object.keys(parts[0].values).length : parts.length, 1),
    0,
  );

/** Puts the handles of entities that have come back in place of their old ones. */
export function rename(patch: Patch, renames: Renames): void {
  const renamed = (entity: Entity | null) => renames.get(entity) ?? entity;
  for (const change of patch) {
    change.entity = renamed(change.entity);
    for (const part of change.parts) {
      const { shape, values } = part;
      part.target = renamed(part.target);
      for (const name of shape.refs)
        if (Object.hasOwn(values, name)) values[name] = mapRefs(values[name], renamed);
    }
  }
}

const NOTHING: State = { isDisabled: false, space: undefined, parts: new Map() };

/** The fields to set back, and those whose only change is that an entity in them has died. */
function fieldsBack(world: World, before: Part, now: Part): { set: Values; mend: Values } {
  const back: { set: Values; mend: Values } = { set: {}, mend: {} };
  const ifAlive = (ref: Entity | null) => (ref !== null && world.isAlive(ref) ? ref : null);
  for (const { name } of before.shape.fields) {
    const [was, is] = [before.values[name], now.values[name]];
    if (same(was, is)) continue;
    const isCleared = before.shape.refs.includes(name) && same(mapRefs(was, ifAlive), is);
    back[isCleared ? "mend" : "set"][name] = was;
  }
  return back;
}

/** What would take one entity back to how it was. */
export function changesBack(world: World, entity: Entity | null, before: State): Change[] {
  const isAlive = entity === null || world.isAlive(entity);
  const now = isAlive ? stateOf(world, entity) : NOTHING;
  const changes: Change[] = isAlive
    ? []
    : [{ op: "spawn", entity, parts: [], space: before.space }];
  const note = (op: Change["op"], ...parts: Part[]) => changes.push({ op, entity, parts });
  if (before.isDisabled !== now.isDisabled) note(before.isDisabled ? "disable" : "enable");
  const lost: Part[] = [];
  for (const [key, part] of before.parts) {
    const present = now.parts.get(key);
    if (present === undefined && part.target !== null) note("link", part);
    else if (present === undefined) lost.push(part);
    else if (part.shape.kind === "object") {
      if (part.values !== present.values) note("set", part);
    } else {
      for (const [op, values] of Object.entries(fieldsBack(world, part, present)))
        if (Object.keys(values).length > 0) note(op as Change["op"], { ...part, values });
    }
  }
  const gained = [...(entity === null ? [] : now.parts)].flatMap(([key, part]) =>
    before.parts.has(key) ? [] : { ...part, values: {} },
  );
  // Together, so that observers meet a whole entity.
  if (lost.length > 0) note("add", ...lost);
  if (gained.length > 0) changes.push({ op: "remove", entity, parts: gained });
  return changes;
}
