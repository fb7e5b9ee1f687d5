import type { BuiltInPhase, PhaseLoop, PhaseOptions } from "../schema/api/schedule.js";
import { checkName, checkOptions, EcsError, expected, show } from "../schema/errors/index.js";
import { listed } from "../schema/system/placement.js";
import { cycleError } from "./graph.js";

const LOOPS: readonly PhaseLoop[] = ["startup", "fixed", "frame", "manual"];
const BUILT_IN: Record<PhaseLoop, readonly BuiltInPhase[]> = {
  startup: ["preStartup", "startup", "postStartup"],
  fixed: ["fixed"],
  frame: ["preUpdate", "update", "postUpdate"],
  manual: [],
};

/** A world's phases: for each loop, a list in the order of running. */
export class Phases {
  readonly #lists: Record<PhaseLoop, readonly string[]> = { ...BUILT_IN };

  get all(): string[] {
    return LOOPS.flatMap((loop) => this.#lists[loop]);
  }

  of(loop: PhaseLoop): readonly string[] {
    return this.#lists[loop];
  }

  loopOf(phase: unknown, asker: string): PhaseLoop {
    const loop = LOOPS.find((it) => this.#lists[it].includes(phase as string));
    if (loop !== undefined) return loop;
    const message = `${asker} names the phase ${show(phase)}, but this world has ${this.all.join(", ")}`;
    throw new EcsError("UNKNOWN_PHASE", `${message}: call addPhase first, or correct the name`);
  }

  /** Whether one loop runs both phases, and `first` earlier. */
  precedes(first: string, second: string): boolean {
    return LOOPS.some((loop) => {
      const at = this.#lists[loop].indexOf(first);
      return loop !== "manual" && at >= 0 && at < this.#lists[loop].indexOf(second);
    });
  }

  add(name: string, options: PhaseOptions): void {
    checkName(name, "a phase");
    checkOptions(options, "addPhase", ["loop", "before", "after"]);
    const label = `phase ${show(name)}`;
    if (this.all.includes(name))
      throw new EcsError("DUPLICATE_NAME", `this world already has a ${label}`);
    const [before, after] = [listed(options.before), listed(options.after)] as string[][];
    const loop = this.#loopAmong([...before, ...after], options.loop, label);
    const list = this.#lists[loop];
    const earliest = list.findLastIndex((phase) => after.includes(phase)) + 1;
    const isLimit = (phase: string, at: number) =>
      before.length > 0
        ? before.includes(phase)
        : after.length > 0 && at >= earliest && BUILT_IN[loop].includes(phase as BuiltInPhase);
    const limit = list.findIndex(isLimit);
    const place = limit < 0 ? list.length : limit;
    if (place < earliest) throw cycleError("phases", [name, ...list.slice(place, earliest), name]);
    this.#lists[loop] = list.toSpliced(place, 0, name);
  }

  #loopAmong(neighbours: string[], wanted: PhaseLoop | undefined, label: string): PhaseLoop {
    if (wanted !== undefined && !LOOPS.includes(wanted))
      throw expected(`the loop of ${label} must be one of ${LOOPS.join(", ")}`, wanted);
    const loops = neighbours.map((phase) => this.loopOf(phase, label));
    const loop = wanted ?? loops[0] ?? "manual";
    const stranger = loops.findIndex((other) => other !== loop);
    if (stranger < 0) return loop;
    const other = `${show(neighbours[stranger])}, which is in the ${loops[stranger]} loop`;
    const message = `${label} is in the ${loop} loop, so it cannot be ordered against ${other}`;
    throw new EcsError("INVALID_ARGUMENT", message);
  }
}
