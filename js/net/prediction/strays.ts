// A stray is a predicted spawn that the peer does not own. No view shows it, but systems and refs
// have met it, so the server's entity that it becomes must not be taken for another.
import type { ComponentInfo } from "../../schema/info.js";
import { distanceOf, namesOf } from "./matching.js";
import { type Pose, type Poses, renamedPose } from "./poses.js";

/** Both sides spawn in much the same order, so a burst need not compare each with each. */
const CANDIDATES = 32;

/** Its name in poses until it is matched. The server may have given its handle to another. */
export const strayName = (entity: number): number => -entity;

/** The poses, with the view's handle for each stray that `handleOf` knows, and nobody for the others. */
export function withoutStrays(poses: Poses, handleOf: (name: number) => number): Poses {
  const rename = (name: number) => (name < 0 ? handleOf(name) : name);
  return new Map(Array.from(poses, ([entity, pose]) => [entity, renamedPose(pose, rename)]));
}

/**
 * Gives the arrival for each stray that has one: that which `witnesses`, the predicted and the actual
 * pose of one entity, name in the same place, or else the most alike.
 */
export function matchStrays(
  strays: Poses,
  arrivals: Poses,
  witnesses: readonly (readonly [Pose, Pose])[],
  infos: ReadonlySet<ComponentInfo>,
): Map<number, number> {
  const kindOf = (pose: Pose) =>
    [...pose.keys()].flatMap((info) => (infos.has(info) ? info.id : [])).join();
  const free = new Map<string, Map<number, Pose>>();
  for (const [entity, pose] of arrivals) {
    const kind = kindOf(pose);
    free.set(kind, (free.get(kind) ?? new Map()).set(entity, pose));
  }
  const found = new Map<number, number>();
  const pair = (name: number, arrival: number) => {
    const pose = found.has(name) ? undefined : strays.get(name);
    if (pose && free.get(kindOf(pose))?.delete(arrival)) found.set(name, arrival);
  };
  for (const poses of witnesses) for (const names of namesOf(...poses)) pair(...names);
  for (const [name, pose] of strays) {
    let [nearest, least, left] = [0, Infinity, CANDIDATES];
    for (const [arrival, actual] of free.get(kindOf(pose)) ?? []) {
      const distance = distanceOf(pose, actual, infos);
      if (distance < least) [nearest, least] = [arrival, distance];
      if (least === 0 || --left === 0) break;
    }
    pair(name, nearest);
  }
  return found;
}
