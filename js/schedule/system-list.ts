import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { PhaseOptions } from "../schema/api/schedule.js";
import type { Explanation } from "../schema/api/system.js";
import type { SetOptions } from "../schema/api/world.js";
import { checkOptions, EcsError, LABEL, suppressing } from "../schema/errors/index.js";
import { RULES, type Rules, rulesOf } from "../schema/system/placement.js";
import type { SetInfo } from "../schema/system/sets.js";
import { isSystem, type SystemInfo } from "../schema/system/system.js";
import { SYSTEM, SYSTEM_HOOK } from "../store/mode.js";
import { type Binder, type Bound, explanationOf, unbind } from "../systems/binder.js";
import { blame, systemFailed } from "../systems/failures.js";
import { takeOverReaders } from "../systems/readers.js";
import { Constraints } from "./constraints.js";
import { checkNames, checkOrder, inRunOrder, type SetRules } from "./order.js";
import { Phases } from "./phases.js";

const MIN_STALE_CONSTRAINTS = 64;

/** A world's systems, sets and phases, and the hooks that tell systems when they come and go. */
export class SystemList {
  readonly phases = new Phases();
  readonly sets = new Map<string, Rules>();
  /** Moves with every change to the order. */
  revision = 0;
  /** The systems of startup phases that have not had their turn. */
  readonly awaitingStartup = new Set<Bound>();
  /** In the order in which they were added. */
  readonly #systems = new Map<SystemInfo, Bound>();
  readonly #names = new Set<string>();
  /** There unless only putting all in order can tell whether they have one. */
  #constraints: Constraints | undefined = new Constraints(this.phases);
  /** What `runSystem` has made ready, of systems that are not added. */
  readonly #guests = new WeakMap<SystemInfo, Bound>();
  /** Hooks and releases wait for the tick or frame under way, which may still run their system. */
  readonly #waiting: [SystemInfo, () => void][] = [];
  /** Startup systems that a restored snapshot says have run, and that have not been added yet. */
  readonly #startedElsewhere = new Set<string>();
  /** Those that the last restored snapshot did not know, and so neither does its history. Later ones leave them out too. */
  readonly #missedStartup = new WeakSet<Bound>();
  /** Each of these stands for whatever system now has its name. */
  readonly #replaced = new WeakSet<object>();
  #isClosed = false;

  constructor(
    private readonly storage: TrackedStorage,
    private readonly binder: Binder,
  ) {}

  get size(): number {
    return this.#systems.size;
  }

  get all(): Bound[] {
    return [...this.#systems.values()];
  }

  /** The systems of startup phases by name, and whether each has had its turn. */
  get startup(): [string, boolean][] {
    const own = this.all.filter(
      (it) => this.#isOfStartup(it.system) && !this.#missedStartup.has(it),
    );
    const states = new Map([...this.#startedElsewhere].map((name) => [name, true]));
    for (const bound of own) states.set(bound.system.name, !this.awaitingStartup.has(bound));
    return [...states];
  }

  /**
   * Once startup has run, a system that the snapshot does not know has missed its turn. In a
   * rollback it was added after that tick, and its work has been undone.
   */
  restoreStartup(saved: ReadonlyMap<string, boolean>, tick: number, isRollback: boolean): void {
    const hasStarted = tick > 0 || [...saved.values()].includes(true);
    this.awaitingStartup.clear();
    this.#startedElsewhere.clear();
    for (const [name, hasRun] of saved) if (hasRun) this.#startedElsewhere.add(name);
    for (const bound of this.all.filter(({ system }) => this.#isOfStartup(system))) {
      const hasRun = saved.get(bound.system.name);
      if (hasRun === undefined && hasStarted && !isRollback) this.#missedStartup.add(bound);
      else if (!isRollback) this.#missedStartup.delete(bound);
      if (!(hasRun ?? this.#missedStartup.has(bound))) this.awaitingStartup.add(bound);
      this.#startedElsewhere.delete(bound.system.name);
    }
  }

  /** Adds all of them, or none. */
  add(systems: readonly SystemInfo[]): void {
    if (this.#isClosed) throw new EcsError("WORLD_DISPOSED", "a disposed world takes no systems");
    const names = new Set<string>();
    for (const system of systems) {
      if (!this.#names.has(system.name) && names.size < names.add(system.name).size) continue;
      const message = `this world already has a ${system[LABEL]}: names must be unique`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    for (const system of systems) this.#checkPhase(system);
    if (!this.#freshConstraints?.addSystems(systems)) this.#checkOrder(systems, this.sets);
    for (const bound of this.binder.bindAll(systems)) {
      const { system } = bound;
      this.#dismissGuest(system);
      this.#systems.set(system, bound);
      this.#names.add(system.name);
      if (this.#isOfStartup(system) && !this.#startedElsewhere.delete(system.name))
        this.awaitingStartup.add(bound);
      this.#queueHook(system, "onAdded");
    }
    this.revision++;
    this.settle();
  }

  /** Puts it in the place of the system of its name, or throws and leaves that. Only between passes. */
  replace(next: SystemInfo, onReplaced: (old: Bound, next: Bound) => void): void {
    const { all } = this;
    const old = all.find(({ system }) => system.name === next.name);
    if (old === undefined) {
      const message = `this world has no ${next[LABEL]} to replace: use addSystems, or correct the name`;
      throw new EcsError("UNKNOWN_SYSTEM", message);
    }
    if (old.system === next) return;
    this.#checkPhase(next);
    const systems = all.map((it) => (it === old ? next : it.system));
    const replaced = { has: (it: object) => it === old.system || this.#replaced.has(it) };
    checkOrder(systems, this.sets, this.phases, replaced);
    const bound = this.binder.bind(next);
    takeOverReaders(bound, old);
    this.#dismissGuest(next);
    this.#systems.clear();
    for (const it of all.with(all.indexOf(old), bound)) this.#systems.set(it.system, it);
    this.#replaced.add(old.system);
    this.#constraints = undefined;
    const isDue = this.awaitingStartup.delete(old) || !this.#isOfStartup(old.system);
    if (isDue && this.#isOfStartup(next)) this.awaitingStartup.add(bound);
    if (this.#missedStartup.has(old)) this.#missedStartup.add(bound);
    onReplaced(old, bound);
    this.revision++;
    this.#waiting.push([old.system, () => unbind(old)]);
    this.#queueHook(old.system, "onRemoved");
    this.#queueHook(next, "onAdded");
    this.settle();
  }

  remove(systems: readonly SystemInfo[]): void {
    for (const given of systems) {
      const heir =
        this.#replaced.has(given) && this.all.find((it) => it.system.name === given.name);
      const system = heir ? heir.system : given;
      const bound = this.#systems.get(system);
      this.#dismissGuest(given);
      if (bound === undefined) continue;
      this.#systems.delete(system);
      this.#names.delete(system.name);
      this.awaitingStartup.delete(bound);
      this.revision++;
      this.#waiting.push([system, () => unbind(bound)]);
      this.#queueHook(system, "onRemoved");
    }
    this.settle();
  }

  /** Lets go of a system that has been run without being added. */
  dismiss(system: SystemInfo): void {
    this.#dismissGuest(system);
    this.settle();
  }

  /** Removes every system, the newest first. */
  close(): void {
    this.#isClosed = true;
    this.remove([...this.#systems.keys()].reverse());
  }

  addPhase(name: string, options: PhaseOptions): void {
    this.storage.mirror.checkOpen();
    this.phases.add(name, options);
    this.revision++;
  }

  configureSet(set: SetInfo, options: SetOptions): void {
    this.storage.mirror.checkOpen();
    checkOptions(options, "configureSet", RULES);
    const rules = rulesOf({ ...this.sets.get(set.name), ...options }, set[LABEL], isSystem);
    if (!this.#freshConstraints?.addSet(set.name, rules))
      this.#checkOrder([], new Map(this.sets).set(set.name, rules));
    this.sets.set(set.name, rules);
    this.revision++;
  }

  /** The systems of each phase, in the order of running. By now every name must be known. */
  order(): Map<string, Bound[]> {
    const systems = [...this.#systems.keys()];
    checkNames(systems, this.sets);
    const order = inRunOrder(systems, this.sets, this.#replaced);
    const membersOf = (phase: string) => (order.get(phase) ?? []).map((it) => this.boundOf(it));
    return new Map(this.phases.all.map((phase) => [phase, membersOf(phase)]));
  }

  /** A system that is not added is bound too, and kept, so that its readers go on. */
  boundOf(system: SystemInfo): Bound {
    const known = this.#systems.get(system) ?? this.#guests.get(system);
    if (known !== undefined) return known;
    const guest = this.binder.bind(system);
    this.#guests.set(system, guest);
    return guest;
  }

  explain(system: SystemInfo): Explanation {
    const added = this.#systems.get(system);
    const bound = added ?? this.binder.bind(system);
    if (added === undefined) unbind(bound);
    return explanationOf(bound);
  }

  /** Runs all that waits, unless a system is running. Then throws the first error, if any. */
  settle(): void {
    if (this.#waiting.length === 0 || this.storage.mode.isIn(SYSTEM | SYSTEM_HOOK)) return;
    const outer = this.storage.mode.enter(SYSTEM_HOOK);
    let error: Error | undefined;
    try {
      for (const [system, action] of this.#waiting) {
        try {
          action();
        } catch (thrown) {
          error = suppressing(error, blame(thrown, system));
        }
      }
    } finally {
      this.#waiting.length = 0;
      this.storage.mode.leave(outer);
    }
    if (error !== undefined) throw error;
  }

  /** Throws if there would be no order with these further systems and with these sets. */
  #checkOrder(more: readonly SystemInfo[], sets: SetRules): void {
    const systems = [...this.#systems.keys(), ...more];
    this.#constraints = undefined;
    checkOrder(systems, sets, this.phases, this.#replaced);
    this.#constraints = Constraints.of(this.phases, systems, sets);
  }

  /** They are made anew once most of what they hold has gone. */
  get #freshConstraints(): Constraints | undefined {
    const limit = 2 * (this.size + this.sets.size) + MIN_STALE_CONSTRAINTS;
    return this.#constraints && this.#constraints.size <= limit ? this.#constraints : undefined;
  }

  #checkPhase(system: SystemInfo): void {
    const { phase, every } = system.placement;
    if (this.phases.loopOf(phase, system[LABEL]) === "fixed" || every === 1) return;
    const message = `${system[LABEL]} has every, which counts ticks, but its phase ${phase} does not run in them`;
    throw new EcsError("INVALID_DEFINITION", message);
  }

  #isOfStartup(system: SystemInfo): boolean {
    return this.phases.of("startup").includes(system.placement.phase);
  }

  #queueHook(system: SystemInfo, name: "onAdded" | "onRemoved"): void {
    const hook = system.placement[name];
    if (hook === undefined) return;
    const call = () => {
      try {
        hook(this.binder.surroundings.world);
      } catch (thrown) {
        throw systemFailed(system, `${name} of ${system[LABEL]}`, thrown);
      }
    };
    this.#waiting.push([system, call]);
  }

  #dismissGuest(system: SystemInfo): void {
    const guest = this.#guests.get(system);
    if (guest !== undefined) this.#waiting.push([system, () => unbind(guest)]);
    this.#guests.delete(system);
  }
}
