import type { SpatialInfo } from "../schema/spatial.js";
import { Applier } from "./applier.js";
import { Comparison } from "./comparison.js";
import type { ComponentState } from "./component-state.js";
import { Components } from "./components.js";
import { Entities } from "./entities.js";
import { Journal } from "./journal.js";
import { type Limits, Mirror } from "./mirror.js";
import type { Tracer } from "./tracer.js";
import { Walks } from "./walks.js";

/** The parts through which JavaScript reaches one world's data. */
export class Storage {
  readonly mirror: Mirror;
  readonly entities: Entities;
  readonly components: Components;
  readonly journal: Journal;
  readonly walks: Walks;
  readonly applier = new Applier(this);
  readonly comparison = new Comparison(this);
  readonly retention: number;
  /** Whether a log of format 1 is being replayed, whose world trimmed no slots and kept no changes. */
  replaysFormat1 = false;
  /** The moment of an event that is sent now, and the last that no rollback makes its reader repeat. See `src/store/changes/heard.rs`. */
  readonly moments = { now: 0, settled: Number.MAX_SAFE_INTEGER };
  /** Inside a system, values are compared at its end and not for each reader. */
  runningSystems = 0;
  /** The JavaScript bodies under way, and what is done before each. */
  runningScripts = 0;
  readonly beforeScripts: (() => void)[] = [];
  /** The spatial indexes in the uses of the innermost. */
  runningIndexes: readonly SpatialInfo[] = [];
  /** The components whose values are captured before each. */
  readonly capturedStates = new Set<ComponentState>();

  constructor(
    limits: Limits,
    readonly checks: boolean,
  ) {
    this.retention = limits.retention;
    this.mirror = new Mirror(limits);
    this.entities = new Entities(this.mirror, limits.maxEntities);
    this.components = new Components(this.mirror, this.entities);
    this.journal = new Journal(this.mirror, this.components);
    this.walks = new Walks(this.mirror, this.entities);
    this.walks.target = this.applier;
  }

  /** There while the world is traced. */
  get tracer(): Tracer | undefined {
    return this.walks.tracer;
  }

  /** So that it cannot step or restore, and its readers compare nothing. */
  asSystem<T>(action: () => T): T {
    this.walks.enterCall();
    this.runningSystems++;
    try {
      return action();
    } finally {
      this.runningSystems--;
      this.walks.leaveCall();
    }
  }

  /** Runs something that calls users' `save`, `load` or `migrate`, which may only read the world. */
  frozen<T>(action: () => T): T {
    return this.asSystem(() => {
      const { mirror } = this;
      const before = [mirror.isSealed, mirror.isFrozen];
      mirror.seal();
      mirror.isFrozen = true;
      try {
        return action();
      } finally {
        [mirror.isSealed, mirror.isFrozen] = before;
      }
    });
  }

  captureIndexes(): void {
    for (const capture of this.beforeScripts) capture();
  }

  /** What a reader or a new observer does before it looks, unless a system or a walk is under way. */
  flushIfIdle(): void {
    if (this.runningSystems === 0 && !this.walks.holding) this.comparison.flush();
  }
}
