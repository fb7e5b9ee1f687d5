import { layout } from "../native/addon.js";
import { expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { type ComponentInfo, findInfo } from "../schema/info.js";
import { Access, Condition } from "../schema/terms.js";

const STEPS = { and: layout.filterAll, or: layout.filterAny, not: layout.filterNone };

/** A query's terms, checked and sorted into what it gives and what it selects. It has no world. */
export class Shape {
  readonly accesses: Access[] = [];
  readonly condition: Condition;
  /** Equal for terms that give the same arguments. */
  readonly accessKey: string;
  readonly key: string;

  constructor(readonly terms: readonly unknown[]) {
    const required: (ComponentInfo | Condition)[] = [];
    const given = new Set<ComponentInfo>();
    for (const term of terms) {
      const info = findInfo(term);
      const part = info?.kind === "component" ? new Access(info, false, false) : (info ?? term);
      if (part instanceof Access) {
        if (given.has(part.info)) {
          const message = `a query gives ${part.info.name} twice: keep one term for it`;
          throw new EcsError("INVALID_QUERY", message);
        }
        given.add(part.info);
        this.accesses.push(part);
        if (!part.optional) required.push(part.info);
      } else if (part instanceof Condition || info !== undefined) {
        required.push(part as ComponentInfo | Condition);
      } else {
        throw expected(
          "expected a query term, such as Position or not(Frozen)",
          term,
          "INVALID_QUERY",
        );
      }
    }
    this.condition = new Condition("and", required);
    this.accessKey = this.accesses.map((access) => access.key).join();
    this.key = `${this.accessKey} ${this.condition.key}`;
  }

  /** The condition as the store takes it. `meet` sees each component in it. */
  filter(meet: (info: ComponentInfo) => void): number[] {
    const words: number[] = [];
    const emit = (part: ComponentInfo | Condition) => {
      if (part instanceof Condition) {
        part.parts.forEach(emit);
        words.push(STEPS[part.operator], part.parts.length);
      } else {
        meet(part);
        words.push(layout.filterHas, part.id);
      }
    };
    emit(this.condition);
    return words;
  }
}
