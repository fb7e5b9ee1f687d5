import { asks, type Condition, type Leaf } from "../schema/conditions.js";
import type { Liveness } from "../schema/fields/codec.js";
import type { ComponentInfo } from "../schema/info.js";

/** An entity of a world or of a replica: as it is, or as it will be after a change. */
export interface Subject {
  /** A `target` of 0 stands for any. */
  has(info: ComponentInfo, target: number): boolean;
  inTable(): ComponentInfo[];
  /** At least those that it has a pair of. */
  relations(): readonly ComponentInfo[];
  targets(relation: ComponentInfo): readonly number[];
}

/** The other entities, at the same moment. */
export interface Others extends Liveness {
  /** Nothing for one that is dead, or whose spawn is still queued. */
  subjectOf(entity: number): Subject | undefined;
}

/** What has been found of each target. Without it, each level of nesting would multiply the work. */
type Verdicts = Map<Leaf, Map<number, boolean>>;

/** Not for conditions with change terms. */
export function matches(
  condition: Condition,
  subject: Subject,
  others: Others,
  known: Verdicts | undefined = condition.reach > 1 ? new Map() : undefined,
): boolean {
  return condition.holds((leaf) => {
    if (leaf.test === "where") return asks(leaf.accepts, subject.inTable());
    if (leaf.test === "withTarget") {
      const verdicts = known?.get(leaf) ?? (known && new Map<number, boolean>());
      if (verdicts) known?.set(leaf, verdicts);
      return subject.targets(leaf.info).some((entity) => {
        const target = others.subjectOf(entity);
        const verdict =
          verdicts?.get(entity) ?? (!!target && matches(leaf.terms, target, others, known));
        verdicts?.set(entity, verdict);
        return verdict;
      });
    }
    if (leaf.test !== "pair" && leaf.test !== "related") return subject.has(leaf.info, 0);
    const target = leaf.target();
    if (!others.isAlive(target)) return false;
    if (leaf.test === "pair") return subject.has(leaf.info, target);
    return subject.relations().some((info) => subject.has(info, target));
  });
}
