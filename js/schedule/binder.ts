import type { Storage } from "../native/storage.js";
import type { Queries } from "../query/queries.js";
import { LiveReader, LiveWalkable } from "../query/query.js";
import type { World } from "../world/world.js";
import { SystemScope } from "./context.js";
import { KernelSystem, type Stage } from "./kernels.js";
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
  readonly body: KernelSystem | Stage;
}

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
      const body =
        system.kind === "kernel"
          ? new KernelSystem(system, scope, LiveWalkable.selectionOf(query))
          : this.strictness.confine(
              this.world,
              system,
              scope.uses,
              scriptStage(system, scope, query),
            );
      return { system, query, scope, body };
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
}

export function unbind({ query, scope }: Partial<Bound>): void {
  scope?.release();
  if (query instanceof LiveReader) query.dispose();
}

export function explanationOf({ system, body }: Bound): Explanation {
  if (body instanceof KernelSystem) return body.kernel.explain();
  const reason = `its body is ${system.kind}, which runs in JavaScript: only a kernel is compiled`;
  return { vectorized: false, lanes: 1, reason };
}
