// Finds which of the server's new entities each predicted spawn has become.
import type { ComponentInfo } from "../../schema/info.js";
import type { Raw, Row } from "../client/fields.js";
import { isSameRaw, type Pose, type Poses } from "./poses.js";

/** What a name costs until both its entities are paired. It is less than any difference that matters. */
const UNDECIDED = 1e-9;
const FARTHEST = 1e9;

function namesIn(pose: Pose, info: ComponentInfo): number[] {
  const held = pose.get(info) ?? [];
  if (held instanceof Map) return [...held.keys()];
  return (held as Raw[]).filter((_, at) => info.fields[at].codec.holdsEntities).flat() as number[];
}

/** The entities that two poses name in the same places. */
export function namesOf(own: Pose, actual: Pose): [number, number][] {
  return [...own.keys()].flatMap((info) => {
    const others = namesIn(actual, info);
    return actual.has(info) ? namesIn(own, info).map((it, at) => [it, others[at] ?? 0]) : [];
  }) as [number, number][];
}

/** Of all but refs. Entities with other components are never the same. */
export function distanceOf(own: Pose, actual: Pose, infos: ReadonlySet<ComponentInfo>): number {
  let sum = 0;
  for (const info of infos) {
    const [a, b] = [own.get(info), actual.get(info)] as (Row | undefined)[];
    if (!a !== !b) return Infinity;
    for (const { codec, position: at } of a && b ? info.fields : [])
      if (a && b && !codec.holdsEntities && !isSameRaw(a[at], b[at]))
        sum += Math.min(Math.abs(Number(a[at]) - Number(b[at])), FARTHEST) || 1;
  }
  return sum;
}

/**
 * Pairs the most alike first, which for a right prediction are the very same. Twins are told apart by
 * whom they name and who names them. Gives the newcomer for each spawn that has one.
 */
export function match(
  spawns: readonly number[],
  newcomers: readonly number[],
  [predicted, actual]: readonly [Poses, Poses],
  infos: ReadonlySet<ComponentInfo>,
): Map<number, number> {
  const [found, left, free] = [new Map<number, number>(), new Set(spawns), new Set(newcomers)];
  const posesOf = (own: number, other: number) =>
    [predicted.get(own), actual.get(other)] as [Pose, Pose];
  const isOpen = (own: number, other: number) => left.has(own) && free.has(other);
  const pair = (first: number, second: number) => {
    const queue = [[first, second]];
    for (const [own, other] of queue) {
      if (!isOpen(own, other) || distanceOf(...posesOf(own, other), infos) === Infinity) continue;
      found.set(own, other);
      left.delete(own);
      free.delete(other);
      queue.push(...namesOf(...posesOf(own, other)));
    }
  };
  const apart = (own: number, other: number) => {
    let sum = distanceOf(...posesOf(own, other), infos);
    for (const [a, b] of sum < Infinity ? namesOf(...posesOf(own, other)) : [])
      if ((found.get(a) ?? a) !== b) sum += isOpen(a, b) ? UNDECIDED : FARTHEST;
    return sum;
  };

  for (const entity of left.size > 0 ? predicted.keys() : [])
    if (actual.has(entity)) for (const names of namesOf(...posesOf(entity, entity))) pair(...names);
  for (let isLast = false; !isLast; ) {
    const pairs = [...left]
      .flatMap((own) => Array.from(free, (other) => ({ own, other, apart: apart(own, other) })))
      .sort((a, b) => a.apart - b.apart);
    // Each round of certain pairs may decide the names in others.
    isLast = pairs[0]?.apart !== 0;
    for (const it of pairs) if (isLast || it.apart === 0) pair(it.own, it.other);
  }
  return found;
}
