import type { Storage } from "../native/storage.js";
import type { Schedule } from "../schedule/schedule.js";
import type { StartOptions, WorldSchedule } from "../schedule/schedule-types.js";
import { systemInfoOf } from "../schedule/system.js";
import type { System } from "../schedule/types.js";
import { RelationCalls } from "./relation-calls.js";

/** The part of `World` that runs systems and keeps time. */
export class ScheduleCalls extends RelationCalls {
  readonly #schedule: Schedule;

  /** @internal */
  constructor(storage: Storage, schedule: Schedule) {
    super(storage);
    this.#schedule = schedule;
  }

  get schedule(): WorldSchedule {
    return this.#schedule.face;
  }

  /** The ticks that have finished. */
  get tick(): number {
    return this.#schedule.tick;
  }

  /** How far time has gone towards the next tick, from 0 up to 1. */
  get alpha(): number {
    return this.#schedule.clock.alpha;
  }

  /** The seconds for which no tick ran, because of `maxCatchUp`. */
  get droppedTime(): number {
    return this.#schedule.clock.droppedTime;
  }

  /** Compiles their kernels. Adds all of them, or none. They run from the next tick or frame on. */
  addSystems(...systems: System[]): void {
    this.#schedule.roster.add(systems.map(systemInfoOf));
  }

  removeSystems(...systems: System[]): void {
    this.#schedule.roster.remove(systems.map(systemInfoOf));
  }

  /** Runs one system, added or not and whatever its conditions, and counts no tick. */
  runSystem(system: System, dt: number = this.#schedule.clock.dt): void {
    this.#schedule.runAlone(systemInfoOf(system), dt);
  }

  /** Runs the startup systems that have not run, one tick and one frame. */
  step(): void {
    this.#schedule.step();
  }

  /** Lets `dt` seconds pass: runs the ticks that are due, at most `maxCatchUp`, then a frame. */
  update(dt: number): void {
    this.#schedule.update(dt);
  }

  /** Keeps updating the world in real time, until `stop` or `dispose`. */
  start(options: StartOptions = {}): void {
    this.#schedule.start(options);
  }

  /** Whether it has been started, and not stopped since. */
  get isRunning(): boolean {
    return this.#schedule.isRunning;
  }

  /** An update that is under way finishes. If it was running, gives the options for `start` to resume. */
  stop(): StartOptions | undefined {
    return this.#schedule.stop();
  }
}
