// Applies a patch to a world that may have moved on since it was made.
import type { AnySingleton, Entity, ObjectComponent, World } from "../../index.js";
import type { Draft } from "./draft.js";
import { pairsOf, relationsIn } from "./links.js";
import type { Change, Patch, Renames } from "./patch.js";
import { call, mapRefs, termOf, type Values } from "./shapes.js";
import { type Part, valuesOf } from "./state.js";

const keepsOrphans = ({ shape }: Pick<Part, "shape">) => shape.onTargetDespawn === "orphan";

function bundleOf({ shape, target, values }: Part) {
  if (shape.kind === "object") return (shape.definition as ObjectComponent<Values, []>).of(values);
  if (shape.kind === "tag") return termOf(shape, null);
  return target === null ? call(shape, values) : call(shape, target, values);
}

/** Moves the pairs that outlived their target over to its new handle. */
function adoptOrphans(draft: Draft, renames: Renames): void {
  const { commands, world } = draft;
  for (const shape of relationsIn(world).filter((shape) => keepsOrphans({ shape }))) {
    for (const [source, old] of pairsOf(world, shape)) {
      if (!renames.has(old) || !world.has(source, termOf(shape, old))) continue;
      const values = valuesOf(world, source, shape, old);
      commands.remove(source, termOf(shape, old));
      commands.add(source, call(shape, renames.get(old), values));
    }
  }
}

/**
 * Spawns what the patch brings back. A pair whose target is dead cannot be added or set, so an
 * orphan's target gets a stand-in, which dies when the draft is finished.
 */
function revive(draft: Draft, patch: Patch): { renames: Renames; standIns: Set<Entity | null> } {
  const renames = new Map<Entity | null, Entity>();
  const standIns = new Set<Entity | null>();
  for (const { op, entity, space, parts } of patch) {
    if (op === "spawn") renames.set(entity, draft.spawn(space));
    for (const { target } of op === "remove" ? [] : parts.filter(keepsOrphans)) {
      if (renames.has(target) || draft.world.isAlive(target as Entity)) continue;
      const standIn = draft.spawn(undefined);
      draft.despawn(standIn);
      renames.set(target, standIn);
      standIns.add(standIn);
    }
  }
  return { renames, standIns };
}

function mended(world: World, entity: Entity | null, { shape, target, values }: Part): Values {
  const now: Values = valuesOf(world, entity, shape, target);
  const mend = (name: string) =>
    mapRefs(now[name], (ref, at) => ref ?? [values[name]].flat()[at] ?? null);
  return Object.fromEntries(Object.keys(values).map((name) => [name, mend(name)]));
}

function applyChange(draft: Draft, { op, entity: subject, parts }: Change): void {
  const { commands, world } = draft;
  const entity = subject as Entity;
  const change = (command: () => void) => draft.change(subject, command);
  if (op === "despawn") draft.despawn(entity);
  else if (op === "paint") draft.paint(parts[0]);
  else if (op === "enable" || op === "disable") change(() => commands[op](entity));
  else if (op === "add" || op === "link")
    change(() => commands.add(entity, ...parts.map(bundleOf)));
  else if (op === "remove")
    change(() => commands.remove(entity, ...parts.map((it) => termOf(it.shape, it.target))));
  else {
    for (const part of parts) {
      const term = termOf(part.shape, part.target);
      if (subject !== null && !world.has(entity, term)) continue;
      const values = op === "mend" ? mended(world, subject, part) : part.values;
      if (subject !== null) change(() => commands.set(entity, term, values));
      else change(() => commands.set(part.shape.definition as AnySingleton, values));
    }
  }
}

/** Leaves out what concerns the dead. `onRevived` must rename the patch, wherever it is kept. */
export function applyPatch(
  draft: Draft,
  patch: Patch,
  onRevived: (renames: Renames) => void,
): void {
  const { renames, standIns } = revive(draft, patch);
  if (renames.size > 0) {
    onRevived(renames);
    adoptOrphans(draft, renames);
  }
  const isThere = (entity: Entity | null) =>
    entity === null || (draft.world.isAlive(entity) && !standIns.has(entity));
  for (const change of patch) {
    const canApply = (part: Part) =>
      change.op === "remove" || keepsOrphans(part) || isThere(part.target);
    if (isThere(change.entity) && change.parts.every(canApply)) applyChange(draft, change);
  }
}
