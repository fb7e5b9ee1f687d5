import { LiveReader, LiveWalkable } from "../query/query.js";
import type { Explanation } from "../schema/api/system.js";
import type { BackendBody } from "../schema/api/world.js";
import type { SystemInfo } from "../schema/system/system.js";
import { backendSystemOf } from "./backend-stage.js";
import { type Surroundings, SystemScope } from "./context.js";
import { KernelSystem } from "./kernels.js";
import { onCallingThread } from "./parallel/body.js";
import type { ParallelSystem } from "./parallel/recipe.js";
import { scriptStage } from "./scripts.js";
import { Strictness } from "./strict.js";
import type { Stage } from "./turns.js";

/** A system in one world. With change terms, its query is a reader of its own. */
export interface Bound {
  readonly system: SystemInfo;
  readonly query: LiveWalkable;
  readonly scope: SystemScope;
  readonly body: KernelSystem | Stage | BackendBody;
  /** What backends want done when it leaves the world. */
  readonly releases: (() => void)[];
}

export const hasReaders = ({ query, scope }: Bound): boolean =>
  query instanceof LiveReader || scope.readers.size > 0;

/** Makes systems ready to run in one world. */
export class Binder {
  readonly strictness: Strictness;

  constructor(readonly surroundings: Surroundings) {
    this.strictness = new Strictness(surroundings.storage);
  }

  bind(system: SystemInfo): Bound {
    const { shape } = system;
    const { queries } = this.surroundings;
    const query = shape.hasChanges ? queries.reader(shape) : queries.of(shape);
    let scope: SystemScope | undefined;
    try {
      scope = new SystemScope(system, this.surroundings);
      scope.context.query = query;
      return { system, query, scope, body: this.#bodyOf(scope, query), releases: [] };
    } catch (thrown) {
      unbind({ query, scope });
      throw thrown;
    }
  }

  /** Binds all of them, or none. */
  bindAll(systems: readonly SystemInfo[]): Bound[] {
    const bound: Bound[] = [];
    try {
      for (const system of systems) bound.push(this.bind(system));
    } catch (thrown) {
      bound.forEach(unbind);
      throw thrown;
    }
    return bound;
  }

  #bodyOf(scope: SystemScope, query: LiveWalkable): Bound["body"] {
    const { system, entries } = scope;
    if (system.kind === "kernel")
      return new KernelSystem(system, scope, LiveWalkable.selectionOf(query));
    if (system.kind === "parallel")
      return onCallingThread(backendSystemOf(scope) as ParallelSystem);
    const stage = scriptStage(system, scope, query);
    return this.strictness.confine(this.surroundings.world, system, entries, stage);
  }
}

export function unbind({ query, scope, releases = [] }: Partial<Bound>): void {
  scope?.release();
  if (query instanceof LiveReader) query.dispose();
  for (const release of releases) release();
}

export function explanationOf({ system, body }: Bound): Explanation {
  if (body instanceof KernelSystem) return body.explain();
  const reason = `its body is ${system.kind}, which runs in JavaScript: only a kernel is compiled`;
  return { vectorized: false, lanes: 1, reason };
}
