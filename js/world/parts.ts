import type { SpawnIn } from "../commands/apply.js";
import type { NativeExecutor } from "../native/addon.js";
import { joinExecutor, nativeExecutor } from "../native/executor.js";
import { Storage } from "../native/storage.js";
import { Observers } from "../observers/observers.js";
import { Queries } from "../query/queries.js";
import { Binder } from "../schedule/binder.js";
import { Clock } from "../schedule/clock.js";
import { WorldRandom } from "../schedule/random.js";
import { Schedule } from "../schedule/schedule.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";
import { Timeline } from "../timeline/timeline.js";
import { type WorldOptions, withDefaults } from "./options.js";
import { Spaces } from "./spaces.js";

/** What a world is made of, wired together. */
export class Parts {
  readonly storage: Storage;
  readonly queries: Queries;
  readonly observers: Observers;
  readonly schedule: Schedule;
  readonly spaces: Spaces;
  readonly resources = new Map<ComponentInfo, unknown>();
  readonly random: WorldRandom;
  readonly binder: Binder;
  readonly executor: NativeExecutor;
  /** Run before any observer of "restore" can spawn, and so hand a dead handle out again. */
  readonly restoreHooks = new Set<() => void>();
  readonly #maxCommands: number;
  readonly #leaveExecutor: () => void;
  #timeline: Timeline | undefined;
  #hasTargetQueries = false;
  #hasAnchoredObservers = false;

  constructor(options: WorldOptions) {
    const { tickRate, maxCatchUp, seed, executor, capacity, checks, maxCommands, ...limits } =
      withDefaults(options);
    this.storage = new Storage(limits, checks);
    this.queries = new Queries(this.storage, (areThere) => {
      this.#hasTargetQueries = areThere;
      this.#listenForDeaths();
    });
    this.observers = new Observers(this.storage, (areThere) => {
      this.#hasAnchoredObservers = areThere;
      this.#listenForDeaths();
    });
    this.random = new WorldRandom(seed);
    this.binder = new Binder(this.storage, this.queries, this.random);
    const clock = new Clock(tickRate, maxCatchUp);
    this.executor = nativeExecutor(executor);
    this.schedule = new Schedule(this.storage, this.executor, this.binder, clock);
    this.spaces = new Spaces(this.storage);
    this.storage.entities.reserve(capacity);
    this.#maxCommands = maxCommands;
    this.#leaveExecutor = joinExecutor(this.executor);
  }

  /** Made at first use. */
  get timeline(): Timeline {
    this.#timeline ??= new Timeline(this, this.#maxCommands, this.#spawnIn, () => {
      this.spaces.reload();
      this.queries.forgetDead();
      for (const hook of this.restoreHooks) hook();
      this.observers.restored();
    });
    return this.#timeline;
  }

  dispose(): void {
    this.#timeline?.dispose();
    this.storage.mirror.dispose();
    this.resources.clear();
    this.#leaveExecutor();
  }

  readonly #spawnIn: SpawnIn = (space, bundles) =>
    this.spaces.named(space).spawn(...(bundles as never[]));

  readonly #forget = (entity: Entity) => {
    this.queries.forget(entity);
    this.observers.forget(entity);
  };

  /** Despawns are faster while nothing is tied to an entity. */
  #listenForDeaths(): void {
    const isNeeded = this.#hasTargetQueries || this.#hasAnchoredObservers;
    this.storage.applier.onDespawned = isNeeded ? this.#forget : undefined;
  }
}
