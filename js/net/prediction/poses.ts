// Copies of entities' replicated values, in the form that a replica keeps them in.
import type { World } from "../../schema/api/world.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { pairOf } from "../../schema/relations.js";
import { type Raw, type Row, rawOf } from "../client/fields.js";
import type { Pairs } from "../client/layouts.js";

export type Pose = ReadonlyMap<ComponentInfo, Row | Pairs>;
/** By the handles of the view. */
export type Poses = ReadonlyMap<number, Pose>;
/** Gives the handle by which a view knows an entity. */
export type Rename = (entity: number) => number;

export const rowOf = ({ fields }: ComponentInfo, values: unknown): Row =>
  fields.map(({ name, codec }) => rawOf(codec, (values as Record<string, unknown>)[name]));

export function renamed(raw: Raw, rename: Rename): Raw {
  return typeof raw === "number" ? rename(raw) : (raw as Raw[]).map((it) => renamed(it, rename));
}

export const renamedRow = ({ fields }: ComponentInfo, row: Row, rename: Rename): Row =>
  row.map((raw, at) => (fields[at].codec.holdsEntities ? renamed(raw, rename) : raw));

export const renamedPairs = (info: ComponentInfo, pairs: Pairs, rename: Rename): Pairs =>
  new Map(Array.from(pairs, ([target, row]) => [rename(target), renamedRow(info, row, rename)]));

export const renamedPose = (pose: Pose, rename: Rename): Pose =>
  new Map(
    Array.from(pose, ([info, held]) => [
      info,
      held instanceof Map
        ? renamedPairs(info, held, rename)
        : renamedRow(info, held as Row, rename),
    ]),
  );

export function poseOf(
  world: World,
  entity: Entity,
  infos: readonly ComponentInfo[],
  rename: Rename,
): Pose {
  const pose = new Map<ComponentInfo, Row | Pairs>();
  for (const info of infos) {
    const definition = info.definition as never;
    if (!world.has(entity, definition)) continue;
    const read = (what: unknown) =>
      info.fields.length === 0
        ? []
        : renamedRow(info, rowOf(info, world.get(entity, what as never)), rename);
    if (info.kind !== "relation") pose.set(info, read(definition));
    else {
      const targets = [...world.targets(entity, definition)].filter((it) => rename(it) !== 0);
      pose.set(info, new Map(targets.map((it) => [rename(it), read(pairOf(info, it))])));
    }
  }
  return pose;
}

export function isSameRaw(a: Raw, b: Raw, tolerance = 0): boolean {
  if (typeof a !== "object" || typeof b !== "object")
    return (
      Object.is(a, b) || (tolerance > 0 && Math.abs((a as number) - (b as number)) <= tolerance)
    );
  return a.length === b.length && (a as Raw[]).every((it, at) => isSameRaw(it, b[at], tolerance));
}
