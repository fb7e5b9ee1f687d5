import type { Comparison } from "../changes/comparison.js";
import type { PhaseLoop } from "../schema/api/schedule.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { Bound } from "../systems/binder.js";
import type { Turn } from "../systems/turns.js";
import type { Gates, Stager } from "./stages.js";
import type { SystemList } from "./system-list.js";

/** What runs, until the systems or the watched components change. */
interface Plan {
  readonly listRevision: number;
  readonly comparisonRevision: number;
  readonly order: ReadonlyMap<string, readonly Bound[]>;
  /** Of every phase but those of startup. */
  readonly turns: ReadonlyMap<string, readonly Turn[]>;
  readonly tick: readonly Turn[];
  readonly frame: readonly Turn[];
}

/** Knows the turns of each pass, phase and system, and keeps them while they hold. */
export class Planner {
  #plan: Plan | undefined;
  #alone = new WeakMap<Bound, readonly Turn[]>();

  constructor(
    private readonly systemList: SystemList,
    private readonly stager: Stager,
    private readonly comparison: Comparison,
  ) {}

  /** Throws if the systems cannot be put in order, or the world has halted. */
  current(): Plan {
    const plan = this.#plan;
    const isCurrent =
      plan?.listRevision === this.systemList.revision &&
      plan.comparisonRevision === this.comparison.revision;
    return isCurrent ? plan : this.#replan();
  }

  /** For a change in how bodies are run. */
  forget(): void {
    this.#plan = undefined;
    this.#alone = new WeakMap();
    this.stager.forget();
  }

  /** One system, added or not, without its conditions. */
  alone(system: SystemInfo): readonly Turn[] {
    const bound = this.systemList.boundOf(system);
    const turns = this.#alone.get(bound) ?? [{ stage: this.stager.bodyOf([bound]), system }];
    this.#alone.set(bound, turns);
    return turns;
  }

  /** All systems of a phase, whether or not they have run. */
  wholePhase(phase: string): readonly Turn[] {
    const { order, turns } = this.current();
    const planned = turns.get(phase);
    if (planned !== undefined) return planned;
    this.systemList.phases.loopOf(phase, "runPhase");
    return this.#oneByOne(order.get(phase) ?? []);
  }

  /** The systems of a startup phase that have not had their turn. */
  awaitingIn(phase: string): readonly Turn[] {
    const members = this.current().order.get(phase) ?? [];
    return this.#oneByOne(members.filter((it) => this.systemList.awaitingStartup.has(it)));
  }

  /** Each is ticked off as its turn comes, whether or not it then fails. */
  #oneByOne(members: readonly Bound[]): Turn[] {
    const { awaitingStartup, sets } = this.systemList;
    const gates: Gates = new Map();
    return members.flatMap((bound) => [
      { stage: () => void awaitingStartup.delete(bound), system: bound.system },
      ...this.stager.turnsOf([bound], sets, gates),
    ]);
  }

  #replan(): Plan {
    const { phases, sets, revision } = this.systemList;
    const order =
      this.#plan?.listRevision === revision ? this.#plan.order : this.systemList.order();
    const turns = new Map<string, Turn[]>();
    for (const [phase, members] of order) {
      if (!phases.of("startup").includes(phase))
        turns.set(phase, this.stager.turnsOf(members, sets));
    }
    const ofLoop = (loop: PhaseLoop) =>
      ([] as Turn[]).concat(...phases.of(loop).map((phase) => turns.get(phase) ?? []));
    this.#plan = {
      listRevision: revision,
      comparisonRevision: this.comparison.revision,
      order,
      turns,
      tick: ofLoop("fixed"),
      frame: ofLoop("frame"),
    };
    return this.#plan;
  }
}
