import type { Comparison } from "../native/comparison.js";
import type { Bound } from "./binder.js";
import type { Stage } from "./kernels.js";
import type { Roster } from "./roster.js";
import type { PhaseLoop } from "./schedule-types.js";
import type { Gates, Stager } from "./stages.js";
import type { SystemInfo } from "./system.js";

/** What runs, until the systems or the watched components change. */
interface Plan {
  readonly rosterRevision: number;
  readonly comparisonRevision: number;
  readonly order: ReadonlyMap<string, readonly Bound[]>;
  /** Of every phase but those of startup. */
  readonly stages: ReadonlyMap<string, readonly Stage[]>;
  readonly tick: readonly Stage[];
  readonly frame: readonly Stage[];
}

/** Knows the stages of each pass, phase and system, and keeps them while they hold. */
export class Planner {
  #plan: Plan | undefined;
  #alone = new WeakMap<Bound, readonly Stage[]>();

  constructor(
    private readonly roster: Roster,
    private readonly stager: Stager,
    private readonly comparison: Comparison,
  ) {}

  /** Throws if the systems cannot be put in order, or the world has halted. */
  current(): Plan {
    const plan = this.#plan;
    const isCurrent =
      plan?.rosterRevision === this.roster.revision &&
      plan.comparisonRevision === this.comparison.revision;
    return isCurrent ? plan : this.#replan();
  }

  /** For a change in how bodies are run. */
  forget(): void {
    this.#plan = undefined;
    this.#alone = new WeakMap();
  }

  /** One system, added or not, without its conditions. */
  alone(system: SystemInfo): readonly Stage[] {
    const bound = this.roster.boundOf(system);
    const stages = this.#alone.get(bound) ?? [this.stager.bodyOf([bound])];
    this.#alone.set(bound, stages);
    return stages;
  }

  /** All systems of a phase, whether or not they have run. */
  wholePhase(phase: string): readonly Stage[] {
    const { order, stages } = this.current();
    const planned = stages.get(phase);
    if (planned !== undefined) return planned;
    this.roster.phases.loopOf(phase, "runPhase");
    return this.#oneByOne(order.get(phase) ?? []);
  }

  /** The systems of a startup phase that have not had their turn. */
  awaitingIn(phase: string): readonly Stage[] {
    const members = this.current().order.get(phase) ?? [];
    return this.#oneByOne(members.filter((it) => this.roster.awaitingStartup.has(it)));
  }

  /** Each is ticked off as its turn comes, so those that an error skips still get theirs. */
  #oneByOne(members: readonly Bound[]): Stage[] {
    const { awaitingStartup, sets } = this.roster;
    const gates: Gates = new Map();
    return members.flatMap((bound) => [
      () => void awaitingStartup.delete(bound),
      ...this.stager.stagesOf([bound], sets, gates),
    ]);
  }

  #replan(): Plan {
    const { phases, sets, revision } = this.roster;
    const order = this.roster.order();
    const stages = new Map<string, Stage[]>();
    for (const [phase, members] of order) {
      if (!phases.of("startup").includes(phase))
        stages.set(phase, this.stager.stagesOf(members, sets));
    }
    const ofLoop = (loop: PhaseLoop) => phases.of(loop).flatMap((phase) => stages.get(phase) ?? []);
    this.#plan = {
      rosterRevision: revision,
      comparisonRevision: this.comparison.revision,
      order,
      stages,
      tick: ofLoop("fixed"),
      frame: ofLoop("frame"),
    };
    return this.#plan;
  }
}
