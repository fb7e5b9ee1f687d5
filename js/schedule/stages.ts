// Traces and backends change the plan, not the step. Switching one on drops the world's stages, and
// the new ones are wrapped or replaced; halting a world drops them for good. Spans wait for the end
// of the step, so no sink runs in the middle of the engine. The executor times each call of a
// kernel without splitting its batch, so a trace shows the run that would have happened anyway.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { NativeExecutor } from "../host/addon.js";
import type { RunCondition } from "../schema/api/world.js";
import { LABEL } from "../schema/errors/index.js";
import { setLabel } from "../schema/system/sets.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { Backends } from "../systems/backends.js";
import { batchStage } from "../systems/batches.js";
import type { Binder, Bound } from "../systems/binder.js";
import { type Failures, systemFailed } from "../systems/failures.js";
import { KernelSystem } from "../systems/kernels.js";
import { asSystem, inPhase } from "../systems/timing.js";
import type { Stage, Turn } from "../systems/turns.js";
import type { SetRules } from "./order.js";

/** What a set's conditions answered in this run of a phase. */
interface Gate {
  isOpen: boolean;
}

interface PlannedBatch {
  readonly members: readonly Bound[];
  readonly comparisonRevision: number;
  readonly stage: Stage;
}

/** The gates of one phase, by the names of their sets. */
export type Gates = Map<string, Gate>;

const conditionalSets = ({ system }: Bound, sets: SetRules) =>
  system.placement.sets.filter((name) => sets.get(name)?.runIf.length);

/** Whether two neighbours can run in one native call: no JavaScript may have to run between them. */
function shareBatch(first: Bound, second: Bound, sets: SetRules): boolean {
  if (!(first.body instanceof KernelSystem && second.body instanceof KernelSystem)) return false;
  if (first.body.endsBatch || second.body.runsAlone) return false;
  if ([first, second].some(({ system }) => system.placement.runIf.length > 0)) return false;
  if (first.system.placement.every !== second.system.placement.every) return false;
  const [ours, theirs] = [first, second].map((it) => new Set(conditionalSets(it, sets)));
  return ours.size === theirs.size && [...ours].every((name) => theirs.has(name));
}

/** Turns systems into the functions that a tick or a frame calls, one after another. */
export class Stager {
  /** By its first kernel, so that a change to other systems leaves a batch its lanes. */
  #batches = new WeakMap<Bound, PlannedBatch>();

  constructor(
    private readonly storage: TrackedStorage,
    private readonly executor: NativeExecutor,
    private readonly binder: Binder,
    private readonly backends: Backends,
    private readonly failures: Failures,
  ) {}

  /** For systems of one phase, in order. A set is asked before its first member, if not in `gates`. */
  turnsOf(systems: readonly Bound[], sets: SetRules, gates: Gates = new Map()): Turn[] {
    this.backends.checkNotHalted();
    const { tracer } = this.storage;
    const standsAlone = (it: Bound) =>
      this.failures.stopsAtFirst || this.backends.answerFor(it) !== undefined;
    const joins = (last: Bound, next: Bound) =>
      shareBatch(last, next, sets) && !standsAlone(last) && !standsAlone(next);
    const turns: Turn[] = [];
    const add = (stage: Stage, { system }: Bound) =>
      turns.push({
        stage: tracer ? inPhase(tracer, system.placement.phase, stage) : stage,
        system,
      });
    for (let start = 0, end = 1; start < systems.length; start = end++) {
      while (end < systems.length && joins(systems[end - 1], systems[end])) end++;
      const [first, last] = [systems[start], systems[end - 1]];
      const names = conditionalSets(first, sets);
      for (const name of names)
        if (!gates.has(name)) add(this.#ask(name, first.system, sets, gates), first);
      const own = names.map((name) => gates.get(name) as Gate);
      add(this.#guard(this.#plannedBodyOf(systems.slice(start, end)), own, first), last);
    }
    return turns;
  }

  /** For a change in how bodies are run. */
  forget(): void {
    this.#batches = new WeakMap();
  }

  /** One JavaScript system or a batch of kernels, without conditions. */
  bodyOf(batch: readonly Bound[]): Stage {
    const { backends, storage, executor, failures } = this;
    const [first] = batch;
    const { tracer } = storage;
    backends.checkNotHalted();
    const taken = backends.answerFor(first);
    if (taken === undefined && first.body instanceof KernelSystem) {
      const kernels = batch.map((it) => it.body as KernelSystem);
      return batchStage({ storage, executor, failures, tracer }, kernels);
    }
    const own = this.#ownStage(first);
    const stage = taken === undefined ? own : backends.stageOf(first, taken, own);
    return tracer ? asSystem(tracer, first.system.name, stage) : stage;
  }

  #plannedBodyOf(members: readonly Bound[]): Stage {
    const [first] = members;
    if (!(first.body instanceof KernelSystem)) return this.bodyOf(members);
    const known = this.#batches.get(first);
    const comparisonRevision = this.storage.comparison.revision;
    const holds =
      known?.comparisonRevision === comparisonRevision &&
      known.members.length === members.length &&
      members.every((it, at) => it === known.members[at]);
    if (holds) return known.stage;
    for (const member of members) this.#batches.delete(member);
    const stage = this.bodyOf(members);
    this.#batches.set(first, { members, comparisonRevision, stage });
    return stage;
  }

  /** How a system runs by itself, without a backend. */
  #ownStage(bound: Bound): Stage {
    const [{ body }, { storage, executor, failures }] = [bound, this];
    if (body instanceof KernelSystem)
      return batchStage({ storage, executor, failures, tracer: undefined }, [body]);
    return typeof body === "function" ? body : this.backends.stageOf(bound, body);
  }

  /** A condition that throws does not hold, and counts as a failure of the set's first member. */
  #ask(name: string, member: SystemInfo, sets: SetRules, gates: Gates): Stage {
    const [gate, label] = [{ isOpen: false }, setLabel(name)];
    const conditions = sets.get(name)?.runIf ?? [];
    gates.set(name, gate);
    return () => {
      gate.isOpen = false;
      gate.isOpen = this.#allHold(conditions, label, member);
    };
  }

  #guard(stage: Stage, gates: readonly Gate[], { system }: Bound): Stage {
    const { runIf: conditions, every } = system.placement;
    if (gates.length === 0 && conditions.length === 0 && every === 1) return stage;
    const label = system[LABEL];
    return (dt, tick) => {
      if (tick % every !== 0) return;
      for (let at = 0; at < gates.length; at++) if (!gates[at].isOpen) return;
      if (this.#allHold(conditions, label, system)) stage(every === 1 ? dt : dt * every, tick);
    };
  }

  #allHold(conditions: readonly RunCondition[], owner: string, system: SystemInfo): boolean {
    try {
      for (let at = 0; at < conditions.length; at++) {
        const holds = conditions[at];
        if (!holds(this.binder.surroundings.world)) return false;
      }
      return true;
    } catch (thrown) {
      throw systemFailed(system, `a condition of ${owner}`, thrown);
    }
  }
}
