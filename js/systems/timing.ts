// The stages of a world that is traced. Any other world has none of these wrappers.
import { definitionsOf } from "../schema/system/uses.js";
import type { Tracer } from "../store/listeners.js";
import type { KernelSystem } from "./kernels.js";
import type { Stage } from "./turns.js";

/** The numbers in each record of `src/executor/timing.rs`. */
const TIMING_WORDS = 4;

export const inPhase =
  (tracer: Tracer, phase: string, stage: Stage): Stage =>
  (dt, tick) => {
    tracer.enterPhase(phase);
    stage(dt, tick);
  };

export const asSystem =
  (tracer: Tracer, name: string, stage: Stage): Stage =>
  (dt, tick) => {
    const mark = tracer.begin("system", name);
    try {
      stage(dt, tick);
    } finally {
      tracer.end(mark);
    }
  };

/** Tells each thread's work on the kernels of one native call, and gives each kernel's total. */
export function tellWork(
  tracer: Tracer,
  names: readonly string[],
  calledAt: number,
  words: Float64Array,
): number[] {
  const totals = names.map(() => 0);
  for (let at = 0; at < words.length; at += TIMING_WORDS) {
    const [kernel, duration] = [words[at], words[at + 3]];
    tracer.work(names[kernel], `executor ${words[at + 1]}`, calledAt + words[at + 2], duration);
    totals[kernel] += duration;
  }
  return totals;
}

/** `sent` has a kernel's place, one of its sites and a count for each site that sent any. */
export function tellEvents(
  tracer: Tracer,
  { effects, scope }: KernelSystem,
  sent: readonly number[],
  place: number,
  time: number,
): void {
  for (let at = 0; at < sent.length; at += 3) {
    if (sent[at] !== place) continue;
    const { used = 0 } = effects.find(({ site }) => site === sent[at + 1]) ?? {};
    tracer.event(definitionsOf(scope.entries[used][1])[0].name, sent[at + 2], time);
  }
}

/**
 * Kernels of one call overlap, so its time is shared out among them by their work. The last one is
 * left open for its effects, and its mark is returned.
 */
export function tellKernels(
  tracer: Tracer,
  names: readonly string[],
  start: number,
  work: readonly number[],
  within: (kernel: number, time: number) => void,
): number {
  const elapsed = performance.now() - start;
  const total = work.reduce((sum, it) => sum + it, 0);
  for (let at = 0, from = start; ; at++) {
    const mark = tracer.system(names[at], from);
    within(at, from);
    if (at === names.length - 1) return mark;
    from += elapsed * (total > 0 ? work[at] / total : 1 / names.length);
    tracer.endAt(mark, from);
  }
}
