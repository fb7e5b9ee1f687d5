import { addon, layout } from "../host/addon.js";
import type { ReplayOptions, ReplayResult } from "../schema/api/timeline.js";
import {
  checkFunction,
  checkInteger,
  checkOptions,
  EcsError,
  expected,
} from "../schema/errors/index.js";
import { SYSTEM } from "../store/mode.js";
import { parseCommand } from "./commands/text.js";
import { type LogRecord, PASSES, recordsOf } from "./records.js";
import { bytesOf } from "./snapshot/bytes.js";
import type { Timeline } from "./timeline.js";

const MAX_ERRORS_KEPT = 100;

function diverged(tick: number, agreed: number | undefined): EcsError {
  let where = `at tick ${tick}`;
  let causes =
    "a system differs from the recorded one, or depends on more than the world and its commands";
  if (agreed === undefined) {
    where += ", before it began";
    causes =
      'its definitions or readers have changed (then pass verify: false), or an observer of "restore" wrote to it';
  } else if (tick - agreed > 1)
    where += ` or one before it: tick ${agreed} is the last known to be alike`;
  const message = `the replay differs from the recording ${where}: ${causes}`;
  return new EcsError("REPLAY_DIVERGED", message);
}

/** Plays records on a world that has the log's snapshot. */
class Player {
  readonly errors: { tick: number; error: EcsError }[] = [];
  /** The tick of the last hash. */
  #agreed: number | undefined;
  /** What the last pass threw, until the next record says whether the recorded one did too. */
  #thrown: { error: unknown } | undefined;
  #isAmidCommands = false;

  constructor(
    private readonly timeline: Timeline,
    private readonly verifies: boolean,
  ) {}

  play({ code, command, dt, hash }: LogRecord): void {
    const { timeline } = this;
    const { storage, schedule, random } = timeline.simulation;
    if (code === layout.logThrew && this.#thrown) this.#keep(this.#thrown.error);
    else this.throwIfUnexpected();
    this.#thrown = undefined;
    const pass = PASSES.get(code);
    const appliesQueue = command !== undefined || pass === "tick";
    if (appliesQueue && !this.#isAmidCommands) timeline.commands.forgetOwn();
    if (code !== layout.logDraw) this.#isAmidCommands = command !== undefined;
    if (hash !== undefined) {
      if (this.verifies && timeline.travel.saver.hash() !== hash)
        throw diverged(schedule.tick, this.#agreed);
      this.#agreed = schedule.tick;
    } else if (code === layout.logDraw) random.next(schedule.tick);
    else if (code === layout.logFlush) this.#goOnAfter(() => storage.comparison.flush());
    else if (command !== undefined)
      this.#goOnAfter(() => timeline.commands.run(parseCommand(storage, command)));
    else if (pass !== undefined) {
      try {
        schedule.replayPass(pass, dt ?? schedule.clock.dt);
      } catch (error) {
        this.#thrown = { error };
      }
    }
  }

  throwIfUnexpected(): void {
    if (this.#thrown !== undefined) throw this.#thrown.error;
  }

  /** A refused command stopped nothing the first time either. */
  #goOnAfter(action: () => void): void {
    try {
      this.timeline.simulation.storage.mode.during(SYSTEM, action);
      const error = this.timeline.commands.takeError();
      if (error !== undefined) this.#keep(error);
    } catch (error) {
      this.#keep(error);
    }
  }

  #keep(error: unknown): void {
    const { tick } = this.timeline.simulation.schedule;
    if (this.errors.length < MAX_ERRORS_KEPT) this.errors.push({ tick, error: error as EcsError });
  }
}

/** Makes the world behave as one that wrote logs of format 1, where that shows in its hashes. */
function keepToFormat1({ simulation: { schedule, storage } }: Timeline, keeps: boolean): void {
  schedule.stopAtFirstFailure(keeps);
  storage.replaysFormat1 = keeps;
  if (!storage.mirror.disposed) storage.mirror.note((native) => native.setParking(!keeps));
}

export function replay(timeline: Timeline, given: unknown, options: ReplayOptions): ReplayResult {
  const { storage, schedule } = timeline.simulation;
  checkOptions(options, "replay", ["verify", "until", "onTick", "drop", "rename"]);
  const {
    verify = true,
    until = Number.MAX_SAFE_INTEGER,
    onTick = () => {},
    ...restoring
  } = options;
  checkInteger(until, "until", 0, Number.MAX_SAFE_INTEGER);
  if (typeof verify !== "boolean") throw expected("verify must be true or false", verify);
  checkFunction(onTick, "onTick");
  timeline.checkMayRestore("replay");
  const bytes = bytesOf(given, "a command log");
  const { version, tickSeconds, snapshotStart, snapshotEnd } = addon.openLog(bytes);
  if (tickSeconds !== schedule.clock.dt) {
    const message = `the log was recorded at a tickRate of ${1 / tickSeconds}: give this world the same`;
    throw new EcsError("SNAPSHOT_MISMATCH", message);
  }
  for (const { command } of recordsOf(bytes))
    if (command !== undefined) parseCommand(storage, command);

  const [player, { commands }] = [new Player(timeline, verify), timeline];
  timeline.restore(bytes.subarray(snapshotStart, snapshotEnd), restoring);
  const first = schedule.tick;
  let told = first;
  const tell = () => {
    player.throwIfUnexpected();
    if (told !== schedule.tick) onTick(schedule.tick);
    told = schedule.tick;
  };
  commands.isReplaying = true;
  keepToFormat1(timeline, version === 1);
  try {
    for (const record of recordsOf(bytes)) {
      if (record.code !== layout.logThrew && record.code !== layout.logHash) {
        tell();
        if (schedule.tick >= until) break;
      }
      player.play(record);
    }
    tell();
  } finally {
    commands.isReplaying = false;
    keepToFormat1(timeline, false);
  }
  return { ticks: schedule.tick - first, errors: player.errors };
}
