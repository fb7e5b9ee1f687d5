import type { SpawnIn } from "../commands/apply.js";
import { CommandQueue } from "../commands/queue.js";
import { LiveHistory } from "../history/history.js";
import { Ring } from "../history/ring.js";
import type { History, HistoryOptions } from "../history/types.js";
import type { Pass, PassHooks } from "../schedule/passes.js";
import type { Bytes } from "../schema/bytes.js";
import { checkOptions, expected } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { bytesOf, joined } from "../snapshot/bytes.js";
import { Names } from "../snapshot/names.js";
import { restore } from "../snapshot/restore.js";
import { Saver, type Simulation } from "../snapshot/saver.js";
import type { RestoreOptions, SnapshotOptions } from "../snapshot/types.js";
import { Lineage } from "./lineage.js";
import { checkRecordOptions, Recorder } from "./recorder.js";
import type { Recording, RecordOptions } from "./types.js";

/** What happens between a world's passes: commands come in, ticks are kept, and all is logged. */
export class Timeline implements PassHooks {
  readonly saver: Saver;
  readonly lineage = new Lineage();
  recorder: Recorder | undefined;
  readonly #ring: Ring;
  #commands: CommandQueue | undefined;
  #dt = 0;

  constructor(
    readonly simulation: Simulation,
    private readonly maxCommands: number,
    private readonly spawnIn: SpawnIn,
    private readonly onRestored: () => void,
  ) {
    this.saver = new Saver(simulation);
    this.#ring = new Ring(this.saver);
    simulation.schedule.passHooks = this;
  }

  get commands(): CommandQueue {
    const { storage } = this.simulation;
    if (this.#commands === undefined) storage.mirror.checkOpen();
    this.#commands ??= new CommandQueue(storage, this.maxCommands, {
      isTicking: () => this.simulation.schedule.isTicking,
      isRecording: () => this.recorder !== undefined,
      log: (text) => this.recorder?.noteCommand(text),
      seal: (isSealed) => this.#seal(isSealed),
      flush: () => this.#flushCommands(),
      spawnIn: this.spawnIn,
    });
    return this.#commands;
  }

  before(pass: Pass, dt: number): void {
    if (pass === "tick" && this.#commands !== undefined)
      this.simulation.storage.asSystem(this.#drain);
    if (this.recorder === undefined) return;
    this.#dt = dt;
    this.#seal(false);
  }

  after(pass: Pass, hasThrown: boolean): void {
    // Behind another error, it waits for the next tick.
    const refusal = pass === "tick" && !hasThrown ? this.#commands?.takeError() : undefined;
    try {
      if (pass === "tick" || pass === "skip") this.#ring.capture(this.simulation.schedule.tick);
    } finally {
      if (this.recorder !== undefined) this.#log(this.recorder, pass, hasThrown);
    }
    if (refusal !== undefined) throw refusal;
  }

  /** Compares values between passes. What observers then write is part of a recording. */
  compare(): void {
    this.recorder?.noteFlush();
    this.#seal(false);
    try {
      this.simulation.storage.comparison.flush();
    } finally {
      this.#seal(true);
    }
  }

  snapshot(options: SnapshotOptions): Bytes {
    checkOptions(options, "snapshot", ["history"]);
    const { history = false } = options;
    if (typeof history !== "boolean" && !this.#ring.isKeptFor(history))
      throw expected("history must be true, false or one of this world's histories", history);
    const past = joined(history ? this.#ring.frames.map(({ bytes }) => bytes) : []);
    const bytes = this.saver.snapshot(past);
    this.lineage.remember(bytes);
    return bytes;
  }

  restore(given: unknown, options: RestoreOptions): void {
    this.checkMayRestore("restore");
    const [bytes, names] = [bytesOf(given, "a snapshot"), new Names(options)];
    const { schedule } = this.simulation;
    this.#replaceState(bytes, names, (past) => {
      this.lineage.restored(this.lineage.find(bytes), this.#isAlive);
      this.lineage.remember(bytes);
      this.#ring.load(past, schedule.tick);
      if (this.#ring.isKept) this.#ring.capture(schedule.tick);
    });
  }

  checkMayRestore(call: string): void {
    this.simulation.schedule.checkIdle(call);
    if (this.recorder !== undefined || this.#commands?.isReplaying) {
      const why = this.recorder ? "recorded: stop the recording first" : "replayed";
      throw new EcsError(
        "NOT_ALLOWED_NOW",
        `${call}() cannot run while this world is being ${why}`,
      );
    }
  }

  history(options: HistoryOptions): History {
    const { storage, schedule } = this.simulation;
    const history = new LiveHistory(storage, this.#ring, options, (tick) => {
      this.checkMayRestore("rollback");
      const { bytes } = this.#ring.frameOf(tick);
      this.#replaceState(bytes, new Names({}, true), () => {
        this.lineage.restored({ serial: -1, isAncestor: true }, this.#isAlive);
        this.#ring.forgetAfter(tick);
      });
    });
    try {
      this.#ring.capture(schedule.tick);
    } catch (thrown) {
      history.dispose();
      throw thrown;
    }
    return history;
  }

  record(options: RecordOptions): Recording {
    const { storage, schedule } = this.simulation;
    const checked = checkRecordOptions(options);
    this.checkMayRestore("record");
    storage.comparison.flush();
    const snapshot = this.snapshot({ history: true });
    const recorder = new Recorder(schedule.clock.dt, snapshot, () => this.saver.hash(), checked);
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
    this.simulation.storage.mirror.isSealed = false;
    this.#commands?.dispose();
    this.#ring.clear();
  }

  readonly #isAlive = (entity: unknown) => this.simulation.storage.entities.isAlive(entity);

  readonly #drain = () => this.#commands?.drain();

  /** User code runs on the way, and must not step or dispose the world under it. */
  #replaceState(bytes: Uint8Array, names: Names, keepPast: (past: Uint8Array[]) => void): void {
    const { walks } = this.simulation.storage;
    walks.enterCall();
    try {
      const past = this.simulation.storage.frozen(() =>
        restore(this.simulation, this.saver, bytes, names),
      );
      this.#commands?.restored();
      try {
        keepPast(past);
      } finally {
        this.onRestored();
      }
    } finally {
      walks.leaveCall();
    }
  }

  #flushCommands(): void {
    this.simulation.schedule.checkIdle("commands.flush");
    this.simulation.storage.asSystem(() => {
      this.commands.drain();
      this.compare();
    });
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
    const { mirror, walks } = this.simulation.storage;
    const isBetweenPasses = mirror.isSealed && !walks.holding;
    this.recorder = undefined;
    this.#seal(false);
    if (isBetweenPasses) recorder.noteHash();
  }

  #seal(isSealed: boolean): void {
    const { mirror } = this.simulation.storage;
    if (isSealed && this.recorder !== undefined) mirror.seal();
    else mirror.isSealed = false;
  }
}
