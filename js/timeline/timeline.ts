import type { Observers } from "../changes/observers/observers.js";
import { layout } from "../host/addon.js";
import type { Recording, RecordOptions, RestoreOptions } from "../schema/api/timeline.js";
import { asEntities, type EntityArray, NOBODY } from "../schema/entity.js";
import { EcsError } from "../schema/errors/index.js";
import type { Pass } from "../store/listeners.js";
import {
  BUFFERING,
  FLUSH,
  type GuardedCall,
  OBSERVER,
  SAVE_HOOK,
  SIMULATION,
  SYSTEM,
} from "../store/mode.js";
import type { SpawnIn } from "./commands/apply.js";
import type { Origin } from "./commands/entry.js";
import { CommandQueue } from "./commands/queue.js";
import { spawnGroup } from "./entities/group.js";
import { readEntities } from "./entities/import.js";
import { checkRecordOptions, Recorder } from "./recorder.js";
import { bytesOf } from "./snapshot/bytes.js";
import { Names } from "./snapshot/names.js";
import type { Simulation } from "./snapshot/saver.js";
import { TimeTravel } from "./time-travel.js";

/** What happens between a world's passes: commands come in, ticks are kept, and all is logged. */
export class Timeline {
  readonly travel: TimeTravel;
  recorder: Recorder | undefined;
  #commands: CommandQueue | undefined;
  #dt = 0;

  constructor(
    readonly simulation: Simulation & { readonly observers: Observers },
    private readonly maxCommands: number,
    private readonly spawnIn: SpawnIn,
  ) {
    this.travel = new TimeTravel(simulation, simulation.observers, {
      checkMayRestore: (call) => this.checkMayRestore(call),
      commands: (isNeeded) => (isNeeded ? this.commands : this.#commands),
    });
    simulation.storage.listeners.add({
      passStarting: (pass, dt) => this.#before(pass, dt),
      passEnded: (pass, hasThrown) => this.#after(pass, hasThrown),
    });
  }

  get commands(): CommandQueue {
    const { storage } = this.simulation;
    if (this.#commands === undefined) storage.mirror.checkOpen();
    this.#commands ??= new CommandQueue(storage, this.maxCommands, {
      origin: () => this.#origin(),
      isRecording: () => this.recorder !== undefined,
      log: (text) => this.recorder?.push(layout.logCommand, text),
      seal: (isSealed) => this.#seal(isSealed),
      flush: () => this.#flushCommands(),
      spawnIn: this.spawnIn,
    });
    return this.#commands;
  }

  #before(pass: Pass, dt: number): void {
    this.travel.markMoment();
    if (pass === "tick" && this.#commands !== undefined)
      this.simulation.storage.mode.during(SYSTEM, this.#drain);
    if (this.recorder === undefined) return;
    this.#dt = dt;
    this.#seal(false);
  }

  #after(pass: Pass, hasThrown: boolean): void {
    const refusal = pass === "tick" ? this.#commands?.takeError() : undefined;
    try {
      if (pass === "tick" || pass === "skip") this.travel.capture();
    } finally {
      this.travel.markMoment();
      if (this.recorder !== undefined) this.#log(this.recorder, pass, hasThrown);
    }
    if (refusal !== undefined) throw refusal;
  }

  /** Compares values between passes. What observers then write is part of a recording. */
  compare(): void {
    this.recorder?.push(layout.logFlush);
    this.#seal(false);
    try {
      this.simulation.storage.comparison.flush();
    } finally {
      this.#seal(true);
    }
  }

  restore(given: unknown, options: RestoreOptions): void {
    this.checkMayRestore("restore");
    this.travel.restore(bytesOf(given, "a snapshot"), new Names(options));
  }

  importEntities(data: unknown, options: RestoreOptions): EntityArray {
    const { storage } = this.simulation;
    storage.mirror.checkOpen();
    const names = new Names(options, false, "importEntities");
    const isLogged = storage.mode.isUnlogged && this.#commands?.appliesAtOnce;
    if (!isLogged) storage.mode.checkWrite("an import outside commands.defer");
    const { group, places } = readEntities(storage, data, names);
    const imported = { group, spawned: [] };
    if (isLogged) this.commands.run({ op: "spawnGroup", entity: NOBODY, bundles: [], imported });
    else spawnGroup(storage, group, imported.spawned);
    return asEntities(Float64Array.from(places, (at) => imported.spawned[at]));
  }

  checkMayRestore(call: GuardedCall): void {
    this.simulation.storage.check(call);
    if (this.recorder !== undefined || this.#commands?.isReplaying) {
      const why = this.recorder ? "recorded: stop the recording first" : "replayed";
      const message = `${call}() cannot run while this world is being ${why}`;
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
  }

  record(options: RecordOptions): Recording {
    const { storage, schedule } = this.simulation;
    const checked = checkRecordOptions(options);
    this.checkMayRestore("record");
    storage.comparison.flush();
    const snapshot = this.travel.snapshot({ history: true }, true);
    const hash = () => this.travel.saver.hash();
    const recorder = new Recorder(schedule.clock.dt, snapshot, hash, checked);
    this.recorder = recorder;
    this.#seal(true);
    let isFull: boolean | undefined;
    return {
      get isFull() {
        return isFull ?? recorder.isFull;
      },
      stop: () => {
        isFull ??= recorder.isFull;
        if (this.recorder === recorder) this.#stopRecording(recorder);
        return recorder.finish();
      },
    };
  }

  dispose(): void {
    this.recorder = undefined;
    this.#seal(false);
    this.#commands?.dispose();
    this.travel.dispose();
  }

  readonly #drain = () => this.#commands?.drain();

  #origin(): Origin {
    const { mode } = this.simulation.storage;
    if (mode.isIn(SIMULATION | OBSERVER)) return "simulation";
    return mode.isIn(SYSTEM) ? "frame" : "outside";
  }

  #flushCommands(): void {
    this.simulation.storage.check("commands.flush");
    this.travel.markMoment(true);
    try {
      this.simulation.storage.mode.during(SYSTEM | FLUSH, () => {
        this.commands.drain();
        this.compare();
      });
    } finally {
      this.travel.markMoment();
    }
    const refusal = this.commands.takeError();
    if (refusal !== undefined) throw refusal;
  }

  #log(recorder: Recorder, pass: Pass, hasThrown: boolean): void {
    try {
      recorder.notePass(pass, this.#dt, hasThrown);
    } finally {
      if (recorder.isFull) this.recorder = undefined;
      this.#seal(true);
    }
  }

  /** The pass under way, if any, is left out. */
  #stopRecording(recorder: Recorder): void {
    const { mode } = this.simulation.storage;
    const isBetweenPasses = mode.isUnlogged && !mode.isIn(BUFFERING | SAVE_HOOK);
    this.recorder = undefined;
    this.#seal(false);
    if (isBetweenPasses) recorder.noteHash();
  }

  #seal(isSealed: boolean): void {
    const { mirror, mode } = this.simulation.storage;
    mode.isUnlogged = isSealed && this.recorder !== undefined;
    if (mode.isUnlogged) mirror.endShortcuts();
  }
}
