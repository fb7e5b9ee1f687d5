import { asks, type Condition } from "../schema/conditions.js";
import type { Liveness } from "../schema/fields/codec.js";
import type { ComponentInfo } from "../schema/info.js";

/** An entity of a world or of a replica: as it is, or as it will be after a change. */
export interface Subject {
  /** A `target` of 0 stands for any. */
  has(info: ComponentInfo, target: number): boolean;
  inTable(): ComponentInfo[];
  /** At least those that it has a pair of. */
  relations(): readonly ComponentInfo[];
}

/** Not for conditions with change terms. `world` is asked about targets. */
export function matches(condition: Condition, subject: Subject, world: Liveness): boolean {
  return condition.holds((leaf) => {
    if (leaf.test === "where") return asks(leaf.accepts, subject.inTable());
    if (leaf.test !== "pair" && leaf.test !== "related") return subject.has(leaf.info, 0);
    const target = leaf.target();
    if (!world.isAlive(target)) return false;
    if (leaf.test === "pair") return subject.has(leaf.info, target);
    return subject.relations().some((info) => subject.has(info, target));
  });
}
