// `sortBy` and `hierarchy` in a replica.

import { asEntities, type EntityArray } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Shape } from "../../schema/shape.js";
import type { Scene } from "./scene.js";
import { NONE, type Version } from "./versions.js";

/** Under a byte budget, old pairs and new ones can close a cycle for a while. It is cut anywhere. */
function depths(scene: Scene, relation: ComponentInfo): (version: Version) => number {
  const known = new Map<Version, number>();
  return (version) => {
    const path = [];
    let at = version;
    for (; at !== NONE && !known.has(at); at = scene.find(scene.firstTarget(at, relation))) {
      known.set(at, -1);
      path.push(at);
    }
    let depth = at === NONE ? -1 : (known.get(at) as number);
    for (const passed of path.reverse()) known.set(passed, ++depth);
    return known.get(version) as number;
  };
}

/** `entities` are ordered by index, which settles ties. */
export function ordered(
  scene: Scene,
  entities: EntityArray,
  { sort, hierarchy }: Shape,
): EntityArray {
  let found = Array.from(entities, (it) => scene.find(it)).filter((it) => it !== NONE);
  if (sort !== undefined) {
    const { component, position } = sort.field;
    const keyOf = (it: Version) => scene.blendedRow(it, component, 0)?.[position] as number;
    const keys = new Map(found.map((it) => [it, sort.descending ? -keyOf(it) : keyOf(it)]));
    found.sort((first, second) => {
      const [a, b] = [keys.get(first) as number, keys.get(second) as number];
      return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
    });
  }
  if (hierarchy !== undefined) {
    const depthOf = depths(scene, hierarchy.info);
    found = found.filter((version) => depthOf(version) <= hierarchy.maxDepth);
    found.sort((a, b) => depthOf(a) - depthOf(b));
  }
  return asEntities(new Float64Array(found.map((it) => scene.versions.handleOf(it))));
}
