import { Observers } from "../changes/observers/observers.js";
import { TrackedStorage } from "../changes/tracked-storage.js";
import type { NativeExecutor } from "../host/addon.js";
import { joinExecutor, nativeExecutor } from "../host/executor.js";
import { Queries } from "../query/queries.js";
import { Clock } from "../schedule/clock.js";
import { Schedule } from "../schedule/schedule.js";
import type { World } from "../schema/api/world.js";
import type { ComponentInfo } from "../schema/info.js";
import { Indexes } from "../spatial/indexes.js";
import { Binder } from "../systems/binder.js";
import { WorldRandom } from "../systems/random.js";
import { Timeline } from "../timeline/timeline.js";
import { type WorldOptions, withDefaults } from "./options.js";
import { Spaces } from "./spaces.js";

/** What a world is made of, wired together. */
export class Parts {
  readonly storage: TrackedStorage;
  readonly queries: Queries;
  readonly observers: Observers;
  readonly schedule: Schedule;
  readonly spaces: Spaces;
  readonly resources = new Map<ComponentInfo, unknown>();
  readonly random: WorldRandom;
  readonly binder: Binder;
  readonly executor: NativeExecutor;
  readonly indexes: Indexes;
  readonly #maxCommands: number;
  readonly #leaveExecutor: () => void;
  #timeline: Timeline | undefined;

  constructor(
    readonly world: World,
    options: WorldOptions,
  ) {
    const { tickRate, maxCatchUp, seed, executor, capacity, checks, maxCommands, ...limits } =
      withDefaults(options);
    this.storage = new TrackedStorage(limits, checks);
    this.queries = new Queries(this.storage);
    this.observers = new Observers(this.storage);
    this.indexes = new Indexes(this.storage);
    this.random = new WorldRandom(seed);
    this.binder = new Binder(this);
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
    this.#timeline ??= new Timeline(this, this.#maxCommands, (space, bundles) =>
      this.spaces.named(space).spawn(...(bundles as never[])),
    );
    return this.#timeline;
  }

  dispose(): void {
    this.storage.tell.disposing?.();
    this.#timeline?.dispose();
    this.storage.mirror.dispose();
    this.resources.clear();
    this.#leaveExecutor();
  }
}
