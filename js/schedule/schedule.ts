import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { NativeExecutor } from "../host/addon.js";
import type { StartOptions } from "../schema/api/schedule.js";
import type { WorldSchedule } from "../schema/api/world.js";
import { expected, LABEL } from "../schema/errors/index.js";
import { setInfoOf } from "../schema/system/sets.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { Pass } from "../store/listeners.js";
import { CALL, ITERATION, SETTLE_HOOK, SIMULATION, SYSTEM } from "../store/mode.js";
import { Backends } from "../systems/backends.js";
import { type Binder, hasReaders } from "../systems/binder.js";
import { Failures } from "../systems/failures.js";
import { runTurns, type Turn } from "../systems/turns.js";
import type { Clock } from "./clock.js";
import { Loop } from "./loop.js";
import { Planner } from "./planner.js";
import { SavedReaders } from "./saved-readers.js";
import { Stager } from "./stages.js";
import { SystemList } from "./system-list.js";

function checkDt(dt: number): void {
  if (!Number.isFinite(dt)) throw expected("dt must be a finite number", dt);
}

/** Runs a world's systems: startup, ticks and frames. */
export class Schedule {
  /** The ticks that have finished. */
  tick = 0;
  readonly systemList: SystemList;
  readonly readers: SavedReaders;
  /** What users get as `world.schedule`. */
  readonly face: WorldSchedule = Object.freeze({
    addPhase: (name, options = {}) => this.systemList.addPhase(name, options),
    runPhase: (name, dt = this.clock.dt) => this.#runPhase(name, dt),
    configureSet: (set, options) => this.systemList.configureSet(setInfoOf(set), options),
    attachBackend: (backend) => {
      this.storage.mirror.checkOpen();
      return this.#backends.attach(backend);
    },
  } satisfies WorldSchedule);
  readonly #backends = new Backends({
    restage: () => this.restage(),
    stop: () => this.loop.stop(),
  });
  readonly #failures = new Failures(() => this.#backends.isHalted || this.storage.mirror.disposed);
  readonly #planner: Planner;
  readonly loop: Loop;

  constructor(
    private readonly storage: TrackedStorage,
    executor: NativeExecutor,
    binder: Binder,
    readonly clock: Clock,
  ) {
    this.systemList = new SystemList(storage, binder);
    this.readers = new SavedReaders(storage, this.systemList);
    const stager = new Stager(storage, executor, binder, this.#backends, this.#failures);
    this.#planner = new Planner(this.systemList, stager, storage.comparison);
    this.loop = new Loop(clock, (dt) => this.#advance(dt, "due"));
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
    this.loop.start(options);
  }

  replace(next: SystemInfo): void {
    this.storage.check("replaceSystem");
    this.systemList.replace(next, (...bound) => this.readers.noteReplaced(...bound));
  }

  runAlone(system: SystemInfo, dt: number): void {
    checkDt(dt);
    this.storage.mirror.checkOpen();
    this.#checkUnrecorded(system);
    this.readers.noteRun(this.systemList.boundOf(system), this.storage.mode.isIn(SIMULATION));
    const error = this.#run(this.#planner.alone(system), dt);
    if (error !== undefined) throw error;
  }

  /** Runs one pass by itself, as a log has it. */
  replayPass(pass: Pass, dt: number): void {
    const error = this.storage.mode.during(CALL, () => this.#pass(pass, dt, undefined));
    if (error !== undefined) throw error;
  }

  /** Whether nothing runs after a system that fails, as in the passes of a log of format 1. */
  stopAtFirstFailure(stops: boolean): void {
    if (stops === this.#failures.stopsAtFirst) return;
    this.#failures.stopsAtFirst = stops;
    this.restage();
  }

  /** For a change in how bodies are run, which holds from the next tick or frame on. */
  restage(): void {
    this.#planner.forget();
  }

  dispose(): void {
    try {
      this.systemList.close();
    } finally {
      this.loop.stop();
    }
  }

  #checkMayStep(call: "step" | "update"): void {
    this.storage.check(call);
    this.#planner.current();
  }

  /** Runs startup, ticks and a frame, and only then throws what they have. */
  #advance(frameDt: number, ticks: "one" | "due"): void {
    const { clock, storage } = this;
    const failures = this.#failures;
    const planner = this.#planner;
    let error: Error | undefined;
    const outer = storage.mode.enter(CALL);
    try {
      if (this.systemList.awaitingStartup.size > 0) error = this.#pass("startup", clock.dt, error);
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
      error = this.#leaveStep(outer, error);
    }
    if (error !== undefined) throw error;
  }

  #leaveStep(outer: number, error: Error | undefined): Error | undefined {
    const { mode, tell } = this.storage;
    try {
      mode.enter(SETTLE_HOOK);
      tell.stepEnded?.();
      return error;
    } catch (thrown) {
      return this.#failures.join(error, thrown);
    } finally {
      mode.leave(outer);
    }
  }

  /** Returns its errors, joined to the `earlier` ones. */
  #pass(pass: Pass, dt: number, earlier: Error | undefined): Error | undefined {
    const failures = this.#failures;
    // A pass that cannot be planned does not begin.
    this.#planner.current();
    let error: Error | undefined;
    const { mode, tell } = this.storage;
    try {
      if (pass === "tick") tell.tickComing?.();
    } catch (thrown) {
      error = failures.join(error, thrown);
    }
    const outer = mode.enter(pass === "frame" ? CALL : SIMULATION);
    try {
      tell.passStarting?.(pass, dt);
      if (pass === "startup") error = this.#runStartup();
      else if (pass === "skip") error = this.#run([], dt, "tick");
      else error = this.#run(this.#planner.current()[pass], dt, pass, error);
    } catch (thrown) {
      error = failures.join(error, thrown);
    } finally {
      mode.leave(outer);
    }
    try {
      tell.passEnded?.(pass, error !== undefined);
    } catch (thrown) {
      error = failures.join(error, thrown);
    }
    if (error === undefined) return earlier;
    tell.passFailed?.(error);
    return failures.join(earlier, error);
  }

  #runStartup(): Error | undefined {
    let error: Error | undefined;
    try {
      for (const phase of this.systemList.phases.of("startup")) {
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
    this.storage.check("runPhase");
    const turns = this.#planner.wholePhase(phase);
    this.#checkUnrecorded(phase);
    for (const bound of this.#planner.current().order.get(phase) ?? [])
      this.readers.noteRun(bound, this.storage.mode.isIn(SIMULATION));
    const error = this.#run(turns, dt);
    if (error !== undefined) throw error;
  }

  /** Where a `fixed` system stands among changes and events is simulation state. */
  #checkUnrecorded(run: SystemInfo | string): void {
    const { mode } = this.storage;
    if (!mode.refusesWrites) return;
    const fixed = this.systemList.phases.of("fixed");
    const reading = this.systemList.all.find((it) => {
      const { phase } = it.system.placement;
      return (it.system === run || phase === run) && fixed.includes(phase) && hasReaders(it);
    });
    if (reading !== undefined) mode.checkWrite(`what ${reading.system[LABEL]} reads`);
  }

  /** Values are compared before the first turn and after each. Returns the errors, as `#pass` does. */
  #run(
    turns: readonly Turn[],
    dt: number,
    kind?: "tick" | "frame",
    earlier?: Error,
  ): Error | undefined {
    const { storage, systemList } = this;
    const failures = this.#failures;
    const { mode, tracer } = storage;
    const comparison = mode.isIn(ITERATION) ? undefined : storage.comparison;
    const isTick = kind === "tick";
    const mark = tracer?.begin(kind, kind ?? "") ?? 0;
    let error = earlier;
    const outer = mode.enter(CALL);
    const aroundSystems = mode.enter(SYSTEM);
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
      try {
        mode.leave(aroundSystems);
        if (isTick && !storage.replaysFormat1) storage.entities.trim();
        tracer?.end(mark);
        systemList.settle();
      } catch (thrown) {
        error = failures.join(error, thrown);
      } finally {
        mode.leave(outer);
      }
    }
    return error;
  }
}
