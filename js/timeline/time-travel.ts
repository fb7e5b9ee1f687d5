import type { Observers } from "../changes/observers/observers.js";
import { addon } from "../host/addon.js";
import type { History, HistoryOptions, SnapshotOptions } from "../schema/api/timeline.js";
import type { Bytes } from "../schema/bytes.js";
import { checkOptions, expected } from "../schema/errors/index.js";
import { CALL, type GuardedCall, SIMULATION, SYSTEM } from "../store/mode.js";
import type { Entry } from "./commands/entry.js";
import type { CommandQueue } from "./commands/queue.js";
import { sayFarewell } from "./farewell.js";
import { LiveHistory } from "./history/history.js";
import { type NativeHistory, Ring } from "./history/ring.js";
import { Lineage, type SavedState } from "./lineage.js";
import { ObserverLog } from "./observer-log.js";
import {
  checkAllSaved,
  type KeptCommand,
  keep,
  loadCommands,
  saveCommands,
  withTicketsOf,
} from "./saved-commands.js";
import { NO_BYTES, type Opened, open } from "./snapshot/bytes.js";
import { eachEarlierTick, patchesOf } from "./snapshot/earlier-ticks.js";
import { Names } from "./snapshot/names.js";
import { Restoration } from "./snapshot/restore.js";
import { Saver, type Simulation } from "./snapshot/saver.js";

export interface TravelHost {
  checkMayRestore(call: GuardedCall): void;
  /** Unless `isNeeded`, nothing if the world has had no use for one. */
  commands(isNeeded: boolean): CommandQueue | undefined;
}

/** What a history keeps of a tick, beside the store's state. */
interface TickNote {
  /** Its place in the lineage. One that came with a snapshot has that snapshot's, if any. */
  serial: number;
  isLoaded: boolean;
  commands: readonly KeptCommand[];
}

const NONE: readonly never[] = [];

/** Saves a world's state and goes back to it: snapshots and restores, histories and rollbacks. */
export class TimeTravel {
  readonly saver: Saver;
  readonly lineage = new Lineage();
  readonly #ring: Ring<TickNote>;
  readonly #observerLog: ObserverLog;

  constructor(
    private readonly simulation: Simulation,
    private readonly observers: Observers,
    private readonly host: TravelHost,
  ) {
    this.saver = new Saver(simulation);
    this.#ring = new Ring(simulation.storage, this.saver);
    this.#observerLog = new ObserverLog(simulation.storage, observers, {
      now: () => ({ serial: this.lineage.nextSerial, tick: simulation.schedule.tick }),
      hasHistory: () => this.#ring.isKept,
    });
  }

  /** A log has its commands in its records, so the snapshot at its head may leave gaps. */
  snapshot(options: SnapshotOptions, isForLog = false): Bytes {
    checkOptions(options, "snapshot", ["history"]);
    const { history = false } = options;
    if (typeof history !== "boolean" && !this.#ring.isKeptFor(history))
      throw expected("history must be true, false or one of this world's histories", history);
    const { storage } = this.simulation;
    storage.check("snapshot");
    const commands = saveCommands(storage, this.#ownCommands, isForLog);
    const bytes = this.saver.snapshot(commands, history ? this.#earlierTicks() : NO_BYTES);
    this.lineage.remember(bytes);
    return bytes;
  }

  /** Keeps the present as the world's tick, if a history wants it and does not have it yet. */
  capture(): void {
    const [ring, { tick }] = [this.#ring, this.simulation.schedule];
    if (ring.isKept && !ring.holds(tick)) ring.capture(tick, this.#noteOfPresent);
    else if (!ring.isKept && ring.oldest <= ring.newest) ring.clear();
    this.#observerLog.forgetBefore(ring.isKept ? ring.oldest : Infinity);
  }

  /** To be called when a pass begins or ends, and when the history's ticks change. */
  markMoment(isFlushing = false): void {
    const [{ isKept, oldest }, { schedule, storage }] = [this.#ring, this.simulation];
    const { moments, mode } = storage;
    // Commands belong to the tick that would apply them, as a rollback brings them back.
    moments.now = isKept ? 2 * schedule.tick + (isFlushing || mode.isIn(SIMULATION) ? 2 : 1) : 0;
    moments.settled = isKept ? 2 * oldest : Number.MAX_SAFE_INTEGER;
  }

  history(options: HistoryOptions): History {
    const { storage } = this.simulation;
    const history = new LiveHistory(storage, this.#ring, options, (tick) => this.#rollback(tick));
    try {
      this.capture();
    } catch (thrown) {
      history.dispose();
      throw thrown;
    }
    this.markMoment();
    return history;
  }

  restore(bytes: Uint8Array, names: Names): void {
    const { storage, schedule } = this.simulation;
    const opened = open(bytes);
    const origin = this.lineage.find(bytes);
    const history = opened.contents.past.length > 0 ? new addon.History() : undefined;
    let isTaken = false;
    try {
      this.#travel(origin, false, () => {
        const restoration = new Restoration(this.simulation, this.saver, opened, names);
        const notes = history ? this.#load(history, opened, restoration, names, origin) : [];
        const loaded = loadCommands(storage, opened.contents.commands, names);
        const commands = withTicketsOf(storage, this.#ownCommands, loaded);
        const arrive = () => {
          isTaken = true;
          this.lineage.restored(origin, this.#isAlive);
          this.lineage.remember(bytes);
          this.#ring.load(history, notes, schedule.tick);
          if (this.#ring.isKept) this.capture();
        };
        return { restoration, commands, arrive };
      });
    } finally {
      if (!isTaken) history?.clear();
    }
  }

  dispose(): void {
    this.#ring.clear();
  }

  get #ownCommands(): readonly Entry[] {
    return this.host.commands(false)?.own ?? NONE;
  }

  readonly #isAlive = (entity: unknown) => this.simulation.storage.entities.isAlive(entity);

  readonly #noteOfPresent = (old: TickNote | undefined): TickNote => {
    const note = old ?? { serial: 0, isLoaded: false, commands: NONE };
    note.serial = this.lineage.takeSerial();
    note.isLoaded = false;
    note.commands = this.#ownCommands.length === 0 ? NONE : this.#keepCommands();
    return note;
  };

  #keepCommands(): KeptCommand[] {
    const given = this.#ownCommands.filter(({ origin }) => origin === "simulation");
    return given.map((entry) => keep(this.simulation.storage, entry));
  }

  #earlierTicks(): Uint8Array {
    const [ring, { storage }] = [this.#ring, this.simulation];
    return patchesOf((append) => {
      for (let tick = ring.oldest; tick <= ring.newest; tick++) {
        const entries = storage.frozen(() => ring.noteOf(tick).commands.map((kept) => kept()));
        ring.withSnapshot(tick, saveCommands(storage, entries, true), append);
      }
    });
  }

  #load(
    history: NativeHistory,
    opened: Opened,
    restoration: Restoration,
    names: Names,
    origin: SavedState | undefined,
  ): TickNote[] {
    const { storage } = this.simulation;
    const serial = origin?.isAncestor ? origin.serial : this.lineage.takeSerial();
    const notes: TickNote[] = [];
    eachEarlierTick(opened, (earlier) => {
      const { bytes } = restoration.conformEarlier(earlier);
      const entries = loadCommands(storage, earlier.contents.commands, names);
      history.load(bytes);
      notes.push({ serial, isLoaded: true, commands: entries.map((it) => keep(storage, it)) });
    });
    return notes;
  }

  #rollback(tick: number): void {
    const ring = this.#ring;
    this.host.checkMayRestore("rollback");
    const { serial, isLoaded, commands: kept } = ring.noteOf(tick);
    ring.withSnapshot(tick, "", (bytes) =>
      this.#travel({ serial, isAncestor: true }, true, () => {
        const names = new Names({}, true);
        const restoration = new Restoration(this.simulation, this.saver, open(bytes), names);
        const commands = kept.map((entry) => entry());
        checkAllSaved(commands, tick);
        const arrive = () => {
          // A loaded tick lies before the snapshot whose serial it has.
          const state = { serial: isLoaded ? -1 : serial, isAncestor: true };
          this.lineage.restored(state, this.#isAlive);
          if (ring.holds(tick)) ring.forgetAfter(tick);
        };
        return { restoration, commands, arrive };
      }),
    );
  }

  /** `prepare` throws if the state cannot be restored. User code runs on the way. */
  #travel(
    origin: SavedState | undefined,
    isRollback: boolean,
    prepare: () => { restoration: Restoration; commands: readonly Entry[]; arrive(): void },
  ): void {
    const { storage } = this.simulation;
    const { observers } = this;
    const ancestor = origin?.isAncestor ? origin : undefined;
    const errors: unknown[] = [];
    const outer = storage.mode.enter(CALL);
    try {
      const { restoration, commands, arrive } = storage.frozen(prepare);
      storage.mode.during(SYSTEM, () => {
        const refusal = sayFarewell(storage, observers, {
          keepsTransient: isRollback,
          survivors: (entities) => {
            const alive = restoration.survivors(entities);
            return ancestor ? alive : new Set();
          },
        });
        errors.push(...refusal);
        restoration.install();
      });
      this.host.commands(commands.length > 0)?.restore(commands);
      // A snapshot may hold what was flushed after its tick.
      const tick = isRollback ? this.simulation.schedule.tick : Infinity;
      if (ancestor) this.#observerLog.undoAfter({ serial: ancestor.serial, tick });
      else this.#observerLog.forgetBefore(Infinity);
      try {
        arrive();
      } finally {
        this.markMoment();
        storage.tell.restored?.(isRollback);
        observers.restored();
      }
    } finally {
      storage.mode.leave(outer);
    }
    if (errors.length > 0) throw errors[0];
  }
}
