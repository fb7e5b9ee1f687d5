import type { NativeExecutor } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { LiveQuery, type Queries } from "../query/query.js";
import { LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { batchStage, KernelSystem, type Stage } from "./kernels.js";
import { checkNames, inRunOrder } from "./order.js";
import { scriptStage } from "./scripts.js";
import type { SystemInfo } from "./system.js";
import type { Explanation } from "./types.js";

type Bound = KernelSystem | Stage;

/** A world's systems, and the loop that runs them. */
export class Schedule {
  /** The ticks that have finished. */
  tick = 0;
  /** In the order in which they were added. */
  readonly #systems = new Map<SystemInfo, Bound>();
  /** What `runSystem` has made ready, for systems that are added or not. */
  readonly #alone = new WeakMap<SystemInfo, Stage>();
  #stages: Stage[] | undefined;
  #running = 0;

  constructor(
    private readonly world: object,
    private readonly storage: Storage,
    private readonly queries: Queries,
    private readonly executor: NativeExecutor,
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
    const bound = systems.map((system) => this.#bind(system));
    systems.forEach((system, at) => {
      this.#systems.set(system, bound[at]);
      this.#alone.delete(system);
    });
    this.#stages = undefined;
  }

  remove(systems: readonly SystemInfo[]): void {
    for (const system of systems) if (this.#systems.delete(system)) this.#stages = undefined;
  }

  step(dt: number): void {
    const { mirror, walks } = this.storage;
    mirror.checkOpen();
    walks.refuseDuringWalk("step");
    if (this.#running > 0) throw new EcsError("NOT_ALLOWED_NOW", "a system cannot call step()");
    this.#stages ??= this.#plan();
    this.#run(this.#stages, dt, 1);
  }

  runAlone(system: SystemInfo, dt: number): void {
    this.storage.mirror.checkOpen();
    let stage = this.#alone.get(system);
    if (stage === undefined) {
      [stage] = this.#toStages([this.#systems.get(system) ?? this.#bind(system)]);
      this.#alone.set(system, stage);
    }
    this.#run([stage], dt, 0);
  }

  explain(system: SystemInfo): Explanation {
    const bound = this.#systems.get(system) ?? this.#bind(system);
    if (bound instanceof KernelSystem) return bound.kernel.explain();
    const reason = `its body is ${system.kind}, which runs in JavaScript: only a kernel is compiled`;
    return { vectorized: false, lanes: 1, reason };
  }

  #run(stages: readonly Stage[], dt: number, ticks: number): void {
    const { walks } = this.storage;
    walks.enterCall();
    this.#running++;
    try {
      for (let at = 0; at < stages.length; at++) stages[at](dt, this.tick);
    } finally {
      this.tick += ticks;
      this.#running--;
      walks.leaveCall();
    }
  }

  #bind(system: SystemInfo): Bound {
    const query = this.queries.of(system.shape);
    if (system.kind === "kernel") return new KernelSystem(system, LiveQuery.selectionOf(query));
    return scriptStage(system, this.world, query);
  }

  #plan(): Stage[] {
    const systems = [...this.#systems.keys()];
    checkNames(systems);
    return this.#toStages(inRunOrder(systems).map((system) => this.#systems.get(system) as Bound));
  }

  #toStages(systems: readonly Bound[]): Stage[] {
    const stages: Stage[] = [];
    let batch: KernelSystem[] = [];
    systems.forEach((bound, at) => {
      if (!(bound instanceof KernelSystem)) {
        stages.push(bound);
        return;
      }
      batch.push(bound);
      if (!bound.endsBatch && systems[at + 1] instanceof KernelSystem) return;
      stages.push(batchStage(this.storage, this.executor, batch));
      batch = [];
    });
    return stages;
  }
}
