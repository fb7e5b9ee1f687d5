import { Applier } from "./applier.js";
import { CommandBuffer } from "./command-buffer.js";
import { Components } from "./components.js";
import { Entities } from "./entities.js";
import { Journal } from "./journal.js";
import type { Tracer } from "./listeners.js";
import { Listeners } from "./listeners.js";
import { type Limits, Mirror } from "./mirror.js";
import { type GuardedCall, Mode, SAVE_HOOK, SYSTEM } from "./mode.js";
import type { Records } from "./records.js";

/** The parts through which JavaScript reaches one world's data. */
export class Storage {
  readonly mode = new Mode();
  readonly listeners = new Listeners();
  readonly tell = this.listeners.tell;
  readonly mirror: Mirror;
  readonly entities: Entities;
  readonly components: Components;
  readonly journal: Journal;
  readonly applier: Applier;
  readonly commandBuffer: CommandBuffer;
  readonly records: Records;
  readonly retention: number;
  /** There while the world is traced. */
  tracer: Tracer | undefined = undefined;

  constructor(
    limits: Limits,
    readonly checks: boolean,
  ) {
    this.retention = limits.retention;
    this.mirror = new Mirror(limits);
    this.entities = new Entities(this.mirror, limits.maxEntities);
    this.components = new Components(this);
    this.journal = new Journal(this.mirror, this.components, this.mode);
    this.applier = new Applier(this);
    this.commandBuffer = new CommandBuffer(this, this.applier);
    this.records = this.commandBuffer.records;
  }

  /** Throws unless the world is open and the call is allowed now. */
  check(call: GuardedCall): void {
    this.mirror.checkOpen();
    this.mode.check(call);
  }

  /** Runs something that calls users' `save`, `load` or `migrate`. */
  frozen<T>(action: () => T): T {
    return this.mode.during(SYSTEM | SAVE_HOOK, () => {
      this.mirror.endShortcuts();
      return action();
    });
  }
}
