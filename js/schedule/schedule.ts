import type { NativeExecutor } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { expected, LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import { Backends } from "./backends.js";
import { type Binder, hasReaders } from "./binder.js";
import type { Clock } from "./clock.js";
import type { Stage } from "./kernels.js";
import { Loop } from "./loop.js";
import type { Pass, PassHooks } from "./passes.js";
import { Planner } from "./planner.js";
import { Roster } from "./roster.js";
import type { StartOptions, WorldSchedule } from "./schedule-types.js";
import { setInfoOf } from "./sets.js";
import { Stager } from "./stages.js";
import type { SystemInfo } from "./system.js";

/** For tidying up after an error, which a second one must not hide. */
function quietly(action: () => void): void {
  try {
    action();
  } catch {}
}

const notInSystems = (call: string) =>
  new EcsError("NOT_ALLOWED_NOW", `a system, a condition or a hook cannot call ${call}()`);

function checkDt(dt: number): void {
  if (!Number.isFinite(dt)) throw expected("dt must be a finite number", dt);
}

/** Runs a world's systems: startup, ticks and frames. */
export class Schedule {
  /** The ticks that have finished. */
  tick = 0;
  isTicking = false;
  /** Called when a step or an update is over. */
  onSettled: (() => void) | undefined;
  /** There while commands, a history or a recording follow the passes. */
  passHooks: PassHooks | undefined;
  readonly roster: Roster;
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
    const stager = new Stager(storage, executor, binder, this.#backends);
    this.#planner = new Planner(this.roster, stager, storage.comparison);
    this.#loop = new Loop(clock, (dt) => this.#catchUp(dt));
  }

  step(): void {
    const { walks } = this.storage;
    this.#checkMayStep("step");
    let hasFailed = true;
    walks.enterCall();
    try {
      if (this.roster.awaitingStartup.size > 0) this.#runStartupOfStep();
      this.#pass("tick", this.clock.dt);
      this.#runFrame(this.clock.dt);
      hasFailed = false;
    } finally {
      this.#leaveStep(hasFailed);
    }
  }

  update(dt: number): void {
    checkDt(dt);
    if (dt < 0) throw expected("time cannot run backwards: dt must be 0 or more", dt);
    this.#checkMayStep("update");
    this.clock.advance(dt);
    this.#catchUp(dt);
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
    this.#run(this.#planner.alone(system), dt);
  }

  /** Runs one pass by itself, as a log has it. */
  replayPass(pass: Pass, dt: number): void {
    this.storage.walks.enterCall();
    try {
      this.#pass(pass, dt);
    } finally {
      this.storage.walks.leaveCall();
    }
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

  /** Ticks that an error keeps from running stay due. */
  #catchUp(frameDt: number): void {
    const { clock, storage } = this;
    let hasFailed = true;
    storage.walks.enterCall();
    try {
      this.#runStartup();
      while (clock.due > 0) {
        this.#planner.current();
        clock.due--;
        this.#pass("tick", clock.dt);
      }
      this.#runFrame(frameDt);
      hasFailed = false;
    } finally {
      this.#leaveStep(hasFailed);
    }
  }

  /** An error of the step itself is not hidden by a later one. */
  #leaveStep(hasFailed: boolean): void {
    this.#isSettling = true;
    try {
      this.onSettled?.();
    } catch (thrown) {
      if (!hasFailed) throw thrown;
    } finally {
      this.#isSettling = false;
      this.storage.walks.leaveCall();
    }
  }

  #runFrame(dt: number): void {
    if (this.#planner.current().frame.length > 0) this.#pass("frame", dt);
  }

  #pass(pass: Pass, dt: number): void {
    this.isTicking = pass === "tick";
    this.passHooks?.before(pass, dt);
    try {
      if (pass === "tick") this.#run(this.#planner.current().tick, dt, pass);
      else if (pass === "frame") this.#run(this.#planner.current().frame, dt, pass);
      else if (pass === "skip") this.#run([], dt, "tick");
      else this.#runStartupPhases();
    } catch (thrown) {
      this.#abortPass(pass, thrown);
    }
    this.#leavePass(pass, false);
  }

  #leavePass(pass: Pass, hasThrown: boolean): void {
    this.isTicking = false;
    this.passHooks?.after(pass, hasThrown);
  }

  #abortPass(pass: Pass, thrown: unknown): never {
    quietly(() => this.#leavePass(pass, true));
    throw thrown;
  }

  /** A step that has begun counts its tick, wherever it is cut short. */
  #runStartupOfStep(): void {
    try {
      this.#runStartup();
    } catch (thrown) {
      quietly(() => this.#pass("skip", this.clock.dt));
      throw thrown;
    }
  }

  #runStartup(): void {
    if (this.roster.awaitingStartup.size > 0) this.#pass("startup", this.clock.dt);
  }

  #runStartupPhases(): void {
    for (const phase of this.roster.phases.of("startup"))
      this.#run(this.#planner.awaitingIn(phase), this.clock.dt);
  }

  #runPhase(phase: string, dt: number): void {
    checkDt(dt);
    this.storage.mirror.checkOpen();
    this.storage.walks.refuseDuringWalk("runPhase");
    const stages = this.#planner.wholePhase(phase);
    this.#checkUnrecorded(phase);
    this.#run(stages, dt);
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

  /** Values are compared before the first stage and after each, also after one that throws. */
  #run(stages: readonly Stage[], dt: number, kind?: "tick" | "frame"): void {
    const { storage, roster } = this;
    const { comparison, walks } = storage;
    const compares = walks.queue === undefined;
    const { tracer } = walks;
    const isTick = kind === "tick";
    const mark = tracer?.begin(kind, kind ?? "") ?? 0;
    let errors: unknown[] | undefined;
    walks.enterCall();
    storage.runningSystems++;
    try {
      if (compares) comparison.flush();
      for (let at = 0; at < stages.length; at++) {
        stages[at](dt, this.tick);
        if (compares) comparison.flush();
      }
      if (isTick) comparison.clearDeadReferences();
    } catch (thrown) {
      errors = [thrown];
      this.#tidyUp(compares, isTick);
    } finally {
      // Tidying up can itself overflow the stack.
      if (isTick) this.tick++;
      storage.runningSystems--;
    }
    try {
      tracer?.end(mark);
      roster.settle();
    } catch (thrown) {
      errors ??= [thrown];
    }
    walks.leaveCall();
    if (errors !== undefined) throw errors[0];
  }

  #tidyUp(compares: boolean, isTick: boolean): void {
    const { comparison } = this.storage;
    if (compares) quietly(() => comparison.flush());
    if (isTick) quietly(() => comparison.clearDeadReferences());
  }
}
