import type { NativeExecutor } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { expected, LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { Backends } from "./backends.js";
import { type Binder, hasReaders } from "./binder.js";
import type { Clock } from "./clock.js";
import { Failures } from "./failures.js";
import { Loop } from "./loop.js";
import type { Pass, PassHooks } from "./passes.js";
import { Planner } from "./planner.js";
import { Roster } from "./roster.js";
import { SavedReaders } from "./saved-readers.js";
import type { StartOptions, WorldSchedule } from "./schedule-types.js";
import { setInfoOf } from "./sets.js";
import { Stager } from "./stages.js";
import type { SystemInfo } from "./system.js";
import { runTurns, type Turn } from "./turns.js";

const notInSystems = (call: string) =>
  new EcsError("NOT_ALLOWED_NOW", `a system, a condition or a hook cannot call ${call}()`);

function checkDt(dt: number): void {
  if (!Number.isFinite(dt)) throw expected("dt must be a finite number", dt);
}

/** Runs a world's systems: startup, ticks and frames. */
export class Schedule {
  /** The ticks that have finished. */
  tick = 0;
  /** Whether startup or a tick is under way. */
  isSimulating = false;
  /** Called when a step or an update is over. */
  onSettled: (() => void) | undefined;
  /** There while commands, a history or a recording follow the passes. */
  passHooks: PassHooks | undefined;
  readonly roster: Roster;
  readonly readers: SavedReaders;
  /** What users get as `world.schedule`. */
  readonly face: WorldSchedule = Object.freeze({
    addPhase: (name, options = {}) => this.roster.addPhase(name, options),
    runPhase: (name, dt = this.clock.dt) => this.#runPhase(name, dt),
    configureSet: (set, options) => this.roster.configureSet(setInfoOf(set), options),
    attachBackend: (backend) => {
      this.storage.mirror.checkOpen();
      return this.#backends.attach(backend);
    },
  } satisfies WorldSchedule);
  readonly #backends = new Backends(this);
  readonly #failures = new Failures(() => this.#backends.isHalted || this.storage.mirror.disposed);
  readonly #planner: Planner;
  readonly #loop: Loop;
  #isSettling = false;

  constructor(
    private readonly storage: Storage,
    executor: NativeExecutor,
    binder: Binder,
    readonly clock: Clock,
  ) {
    this.roster = new Roster(storage, binder);
    this.readers = new SavedReaders(storage, this.roster);
    const stager = new Stager(storage, executor, binder, this.#backends, this.#failures);
    this.#planner = new Planner(this.roster, stager, storage.comparison);
    this.#loop = new Loop(clock, (dt) => this.#advance(dt, "due"));
  }

  step(): void {
    this.#checkMayStep("step");
    this.#advance(this.clock.dt, "one");
  }

  update(dt: number): void {
    checkDt(dt);
    if (dt < 0) throw expected("time cannot run backwards: dt must be 0 or more", dt);
    this.#checkMayStep("update");
    this.clock.advance(dt);
    this.#advance(dt, "due");
  }

  start(options: StartOptions): void {
    this.storage.mirror.checkOpen();
    this.#planner.current();
    this.#loop.start(options);
  }

  get isRunning(): boolean {
    return this.#loop.isRunning;
  }

  stop(): StartOptions | undefined {
    return this.#loop.stop();
  }

  runAlone(system: SystemInfo, dt: number): void {
    checkDt(dt);
    this.storage.mirror.checkOpen();
    this.#checkUnrecorded(system);
    this.readers.noteRun(this.roster.boundOf(system), this.isSimulating);
    const error = this.#run(this.#planner.alone(system), dt);
    if (error !== undefined) throw error;
  }

  /** Runs one pass by itself, as a log has it. */
  replayPass(pass: Pass, dt: number): void {
    this.storage.walks.enterCall();
    try {
      const error = this.#pass(pass, dt, undefined);
      if (error !== undefined) throw error;
    } finally {
      this.storage.walks.leaveCall();
    }
  }

  /** Whether nothing runs after a system that fails, as in the passes of a log of format 1. */
  stopAtFirstFailure(stops: boolean): void {
    if (stops === this.#failures.stopsAtFirst) return;
    this.#failures.stopsAtFirst = stops;
    this.restage();
  }

  /** For calls that, like a step, must come between passes. */
  checkIdle(call: string): void {
    this.storage.mirror.checkOpen();
    this.storage.walks.refuseUnlessSettled(call);
    if (this.storage.runningSystems > 0 || this.roster.isInHook) throw notInSystems(call);
  }

  /** For a change in how bodies are run, which holds from the next tick or frame on. */
  restage(): void {
    this.#planner.forget();
  }

  dispose(): void {
    try {
      this.roster.close();
    } finally {
      this.stop();
    }
  }

  #checkMayStep(call: string): void {
    this.storage.mirror.checkOpen();
    this.storage.walks.refuseDuringWalk(call);
    if (this.storage.runningSystems > 0 || this.roster.isInHook || this.#isSettling)
      throw notInSystems(call);
    this.#planner.current();
  }

  /** Runs startup, ticks and a frame, and only then throws what they have. */
  #advance(frameDt: number, ticks: "one" | "due"): void {
    const { clock, storage } = this;
    const [failures, planner] = [this.#failures, this.#planner];
    let error: Error | undefined;
    storage.walks.enterCall();
    try {
      if (this.roster.awaitingStartup.size > 0) error = this.#pass("startup", clock.dt, error);
      if (ticks === "one" && !failures.stops(error)) error = this.#pass("tick", clock.dt, error);
      while (ticks === "due" && clock.due > 0 && !failures.stops(error)) {
        // If the systems can no longer be put in order, the ticks stay due.
        planner.current();
        clock.due--;
        error = this.#pass("tick", clock.dt, error);
      }
      if (!failures.stops(error) && planner.current().frame.length > 0)
        error = this.#pass("frame", frameDt, error);
    } catch (thrown) {
      error = failures.join(error, thrown);
    } finally {
      error = this.#leaveStep(error);
    }
    if (error !== undefined) throw error;
  }

  #leaveStep(error: Error | undefined): Error | undefined {
    this.#isSettling = true;
    try {
      this.onSettled?.();
      return error;
    } catch (thrown) {
      return this.#failures.join(error, thrown);
    } finally {
      this.#isSettling = false;
      this.storage.walks.leaveCall();
    }
  }

  /** Returns its errors, joined to the `earlier` ones. */
  #pass(pass: Pass, dt: number, earlier: Error | undefined): Error | undefined {
    const failures = this.#failures;
    // A pass that cannot be planned does not begin.
    this.#planner.current();
    let error: Error | undefined;
    this.isSimulating = pass !== "frame";
    try {
      this.passHooks?.before(pass, dt);
      if (pass === "startup") error = this.#runStartup();
      else if (pass === "skip") error = this.#run([], dt, "tick");
      else error = this.#run(this.#planner.current()[pass], dt, pass);
    } catch (thrown) {
      error = failures.join(error, thrown);
    } finally {
      this.isSimulating = false;
    }
    try {
      this.passHooks?.after(pass, error !== undefined);
    } catch (thrown) {
      error = failures.join(error, thrown);
    }
    return error === undefined ? earlier : failures.join(earlier, error);
  }

  #runStartup(): Error | undefined {
    let error: Error | undefined;
    try {
      for (const phase of this.roster.phases.of("startup")) {
        if (this.#failures.stops(error)) break;
        error = this.#run(this.#planner.awaitingIn(phase), this.clock.dt, undefined, error);
      }
      return error;
    } catch (thrown) {
      return this.#failures.join(error, thrown);
    }
  }

  #runPhase(phase: string, dt: number): void {
    checkDt(dt);
    this.storage.mirror.checkOpen();
    this.storage.walks.refuseDuringWalk("runPhase");
    const turns = this.#planner.wholePhase(phase);
    this.#checkUnrecorded(phase);
    for (const bound of this.#planner.current().order.get(phase) ?? [])
      this.readers.noteRun(bound, this.isSimulating);
    const error = this.#run(turns, dt);
    if (error !== undefined) throw error;
  }

  /** Where a `fixed` system stands among changes and events is simulation state. */
  #checkUnrecorded(run: SystemInfo | string): void {
    const { mirror } = this.storage;
    if (!mirror.isSealed) return;
    const fixed = this.roster.phases.of("fixed");
    const reading = this.roster.all.find((it) => {
      const { phase } = it.system.placement;
      return (it.system === run || phase === run) && fixed.includes(phase) && hasReaders(it);
    });
    if (reading !== undefined) mirror.checkUnsealed(`what ${reading.system[LABEL]} reads`);
  }

  /** Values are compared before the first turn and after each. Returns the errors, as `#pass` does. */
  #run(
    turns: readonly Turn[],
    dt: number,
    kind?: "tick" | "frame",
    earlier?: Error,
  ): Error | undefined {
    const [{ storage, roster }, failures] = [this, this.#failures];
    const { walks } = storage;
    const comparison = walks.queue === undefined ? storage.comparison : undefined;
    const { tracer } = walks;
    const isTick = kind === "tick";
    const mark = tracer?.begin(kind, kind ?? "") ?? 0;
    let error = earlier;
    walks.enterCall();
    storage.runningSystems++;
    try {
      try {
        comparison?.flush();
      } catch (thrown) {
        error = failures.join(error, thrown);
      }
      error = runTurns(turns, dt, this.tick, comparison, failures, error);
      if (isTick) storage.comparison.clearDeadReferences();
    } catch (thrown) {
      error = failures.join(error, thrown);
    } finally {
      // Keeping an error can itself overflow the stack.
      if (isTick) this.tick++;
      storage.runningSystems--;
      try {
        if (isTick && !storage.replaysFormat1) storage.entities.trim();
        tracer?.end(mark);
        roster.settle();
      } catch (thrown) {
        error = failures.join(error, thrown);
      } finally {
        walks.leaveCall();
      }
    }
    return error;
  }
}
