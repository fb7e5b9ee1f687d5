import type { Storage } from "../native/storage.js";
import type { Queries } from "../query/queries.js";
import { LiveReader, LiveWalkable } from "../query/query.js";
import type { World } from "../world/world.js";
import { backendSystemOf } from "./backend-stage.js";
import type { BackendBody } from "./backend-types.js";
import { SystemScope } from "./context.js";
import { KernelSystem, type Stage } from "./kernels.js";
import { onCallingThread } from "./parallel/body.js";
import type { ParallelSystem } from "./parallel/recipe.js";
import type { WorldRandom } from "./random.js";
import { scriptStage } from "./scripts.js";
import { Strictness } from "./strict.js";
import type { SystemInfo } from "./system.js";
import type { Explanation } from "./types.js";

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
  /** What systems get as `world`. */
  world!: World;

  constructor(
    private readonly storage: Storage,
    private readonly queries: Queries,
    private readonly random: WorldRandom,
  ) {
    this.strictness = new Strictness(storage);
  }

  bind(system: SystemInfo): Bound {
    const { shape } = system;
    const query = shape.hasChanges ? this.queries.reader(shape) : this.queries.of(shape);
    let scope: SystemScope | undefined;
    try {
      scope = new SystemScope(system, this.world, this.storage, this.random);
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
    const { system, uses } = scope;
    if (system.kind === "kernel")
      return new KernelSystem(system, scope, LiveWalkable.selectionOf(query));
    if (system.kind === "parallel")
      return onCallingThread(backendSystemOf(scope) as ParallelSystem);
    return this.strictness.confine(this.world, system, uses, scriptStage(system, scope, query));
  }
}

export function unbind({ query, scope, releases = [] }: Partial<Bound>): void {
  scope?.release();
  if (query instanceof LiveReader) query.dispose();
  for (const release of releases) release();
}

export function explanationOf({ system, body }: Bound): Explanation {
  if (body instanceof KernelSystem) return body.kernel.explain();
  const reason = `its body is ${system.kind}, which runs in JavaScript: only a kernel is compiled`;
  return { vectorized: false, lanes: 1, reason };
}
