// Which of a moment's entities a query selects, and in what order.
import type { Shape } from "../query/shape.js";
import { asks, type Condition } from "../schema/conditions.js";
import type { ComponentInfo } from "../schema/info.js";
import { type Moment, partOf, type Scene, type Version } from "./moment.js";

export function matches(moment: Moment, condition: Condition, version: Version): boolean {
  return condition.holds((leaf) => {
    const has = (info: ComponentInfo, target: number) =>
      info.kind === "relation"
        ? moment.row(version, info, target) !== undefined
        : partOf(version, info) !== undefined;
    if (leaf.test === "pair") return has(leaf.info, leaf.target());
    if (leaf.test === "related") {
      return version.infos.some((info) => info.kind === "relation" && has(info, leaf.target()));
    }
    if (leaf.test !== "where") return has(leaf.info, 0);
    return asks(
      leaf.accepts,
      version.infos.filter(({ storage }) => storage === "table"),
    );
  });
}

/** A target that every match has a pair with, or 0. */
export function requiredTarget({ operator, parts, leaf }: Condition): number {
  if (leaf !== undefined) return "target" in leaf ? leaf.target() : 0;
  return operator === "and" ? (parts.map(requiredTarget).find(Boolean) ?? 0) : 0;
}

/** Under a byte budget, old pairs and new ones can close a cycle for a while. It is cut anywhere. */
function depths(scene: Scene, relation: ComponentInfo): (version: Version) => number {
  const known = new Map<Version, number>();
  return (version) => {
    const path = [];
    let at: Version | undefined = version;
    for (; at !== undefined && !known.has(at); at = scene.find(scene.firstTarget(at, relation))) {
      known.set(at, -1);
      path.push(at);
    }
    let depth = at === undefined ? -1 : (known.get(at) as number);
    for (const passed of path.reverse()) known.set(passed, ++depth);
    return known.get(version) as number;
  };
}

export function select(scene: Scene, { condition, sort, hierarchy }: Shape): Version[] {
  const target = requiredTarget(condition);
  const slots = target === 0 ? scene.slots() : scene.referrers(target);
  const found = scene.versions(slots, (version) => matches(scene, condition, version));
  if (sort !== undefined) {
    const { component } = sort.field;
    const position = component.fields.indexOf(sort.field);
    const keyOf = (it: Version) => scene.row(it, component, 0)?.[position] as number;
    const keys = new Map(found.map((it) => [it, sort.descending ? -keyOf(it) : keyOf(it)]));
    found.sort((first, second) => {
      const [a, b] = [keys.get(first) as number, keys.get(second) as number];
      return a < b ? -1 : a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b));
    });
  }
  if (hierarchy === undefined) return found;
  const depthOf = depths(scene, hierarchy.info);
  const kept = found.filter((version) => depthOf(version) <= hierarchy.maxDepth);
  return kept.sort((a, b) => depthOf(a) - depthOf(b));
}
