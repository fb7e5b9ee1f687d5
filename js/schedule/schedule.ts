import type { NativeExecutor } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import type { Queries } from "../query/queries.js";
import { LiveReader, LiveWalkable } from "../query/query.js";
import { LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { World } from "../world/world.js";
import { SystemScope } from "./context.js";
import { batchStage, KernelSystem, type Stage } from "./kernels.js";
import { checkNames, inRunOrder } from "./order.js";
import type { WorldRandom } from "./random.js";
import { scriptStage } from "./scripts.js";
import type { SystemInfo } from "./system.js";
import type { Explanation } from "./types.js";

/** A system in one world. With change terms, its query is a reader of its own. */
interface Bound {
  readonly query: LiveWalkable;
  readonly scope: SystemScope;
  readonly body: KernelSystem | Stage;
}

/** A world's systems, and the loop that runs them. */
export class Schedule {
  /** The ticks that have finished. */
  tick = 0;
  /** What systems get as `world`. */
  world!: World;
  /** In the order in which they were added. */
  readonly #systems = new Map<SystemInfo, Bound>();
  /** What `runSystem` has made ready, for systems that are added or not. */
  readonly #alone = new WeakMap<SystemInfo, { bound: Bound; stage: Stage }>();
  readonly #removed: Bound[] = [];
  #stages: Stage[] | undefined;
  /** The comparison's revision for which the stages were planned. */
  #plannedAt = -1;

  constructor(
    private readonly storage: Storage,
    private readonly queries: Queries,
    private readonly executor: NativeExecutor,
    readonly random: WorldRandom,
  ) {}

  get size(): number {
    return this.#systems.size;
  }

  /** Adds all of them, or none. */
  add(systems: readonly SystemInfo[]): void {
    this.storage.mirror.checkOpen();
    const all = [...this.#systems.keys(), ...systems];
    const names = new Set<string>();
    for (const system of all) {
      if (names.size < names.add(system.name).size) continue;
      const message = `this world already has a ${system[LABEL]}: names must be unique`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    inRunOrder(all);
    const bound: Bound[] = [];
    try {
      for (const system of systems) bound.push(this.#bind(system));
    } catch (thrown) {
      bound.forEach(unbind);
      throw thrown;
    }
    systems.forEach((system, at) => {
      this.#forgetAlone(system);
      this.#systems.set(system, bound[at]);
    });
    this.#stages = undefined;
  }

  remove(systems: readonly SystemInfo[]): void {
    for (const system of systems) {
      const bound = this.#systems.get(system);
      this.#forgetAlone(system);
      if (bound === undefined) continue;
      this.#systems.delete(system);
      this.#stages = undefined;
      // The step under way may still run it.
      if (this.storage.runningSystems > 0) this.#removed.push(bound);
      else unbind(bound);
    }
  }

  step(dt: number): void {
    const { comparison, mirror, walks } = this.storage;
    mirror.checkOpen();
    walks.refuseDuringWalk("step");
    if (this.storage.runningSystems > 0) {
      throw new EcsError("NOT_ALLOWED_NOW", "a system cannot call step()");
    }
    if (this.#stages === undefined || this.#plannedAt !== comparison.revision) {
      this.#stages = this.#plan();
      this.#plannedAt = comparison.revision;
    }
    this.#run(this.#stages, dt, true);
  }

  runAlone(system: SystemInfo, dt: number): void {
    this.storage.mirror.checkOpen();
    let alone = this.#alone.get(system);
    if (alone === undefined) {
      const bound = this.#systems.get(system) ?? this.#bind(system);
      alone = { bound, stage: this.#toStages([bound])[0] };
      this.#alone.set(system, alone);
    }
    this.#run([alone.stage], dt, false);
  }

  explain(system: SystemInfo): Explanation {
    const added = this.#systems.get(system);
    const bound = added ?? this.#bind(system);
    if (added === undefined) unbind(bound);
    if (bound.body instanceof KernelSystem) return bound.body.kernel.explain();
    const reason = `its body is ${system.kind}, which runs in JavaScript: only a kernel is compiled`;
    return { vectorized: false, lanes: 1, reason };
  }

  /** Values are compared before the first stage and after each. */
  #run(stages: readonly Stage[], dt: number, isTick: boolean): void {
    const { storage } = this;
    const { comparison, walks } = storage;
    const compares = walks.queue === undefined;
    walks.enterCall();
    storage.runningSystems++;
    try {
      if (compares) comparison.flush();
      for (let at = 0; at < stages.length; at++) {
        stages[at](dt, this.tick);
        if (compares) comparison.flush();
      }
      if (isTick) comparison.clearDeadReferences();
    } finally {
      if (isTick) this.tick++;
      if (--storage.runningSystems === 0 && this.#removed.length > 0)
        this.#removed.splice(0).forEach(unbind);
      walks.leaveCall();
    }
  }

  #bind(system: SystemInfo): Bound {
    const { shape } = system;
    const query = shape.hasChanges ? this.queries.reader(shape) : this.queries.of(shape);
    let scope: SystemScope | undefined;
    try {
      scope = new SystemScope(system, this.world, this.storage, this.random);
      if (system.kind !== "kernel")
        return { query, scope, body: scriptStage(system, scope, query) };
      return {
        query,
        scope,
        body: new KernelSystem(system, scope, LiveWalkable.selectionOf(query)),
      };
    } catch (thrown) {
      unbind({ query, scope });
      throw thrown;
    }
  }

  #forgetAlone(system: SystemInfo): void {
    const bound = this.#alone.get(system)?.bound;
    if (bound !== undefined && bound !== this.#systems.get(system)) unbind(bound);
    this.#alone.delete(system);
  }

  #plan(): Stage[] {
    const systems = [...this.#systems.keys()];
    checkNames(systems);
    return this.#toStages(inRunOrder(systems).map((system) => this.#systems.get(system) as Bound));
  }

  #toStages(systems: readonly Bound[]): Stage[] {
    const stages: Stage[] = [];
    let batch: KernelSystem[] = [];
    systems.forEach(({ body }, at) => {
      if (!(body instanceof KernelSystem)) {
        stages.push(body);
        return;
      }
      batch.push(body);
      const next = systems[at + 1]?.body;
      if (!body.endsBatch && next instanceof KernelSystem && !next.runsAlone) return;
      stages.push(batchStage(this.storage, this.executor, batch));
      batch = [];
    });
    return stages;
  }
}

function unbind({ query, scope }: Partial<Bound>): void {
  scope?.release();
  if (query instanceof LiveReader) query.dispose();
}
