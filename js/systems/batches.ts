// Divides consecutive kernel systems among as few native calls as will do.
import { type BatchHost, kernelCall } from "./kernel-call.js";
import type { KernelSystem } from "./kernels.js";
import { runTurns, type Stage, type Turn } from "./turns.js";

type Kernels = readonly KernelSystem[];

/** Runs consecutive kernels: together, unless something now needs what lies between two of them. */
export function batchStage(host: BatchHost, kernels: Kernels): Stage {
  if (kernels.length === 1) return kernelCall(host, kernels);
  const { comparison } = host.storage;
  const [last, plannedFor] = [kernels[kernels.length - 1], comparison.revision];
  const recording = kernels.slice(0, -1).filter(({ recipes }) => recipes.records);
  const together = inTurns(host, cut(kernels, needsOwnCall), kernelCall, false);
  const parts = cut(kernels, (_, before) => before[before.length - 1].recipes.records);
  const singly = kernels.map((it) => [it]);
  let inParts: Stage | undefined;
  let apart: Stage | undefined;
  return (dt, tick) => {
    // A system of this very pass may have begun to watch what they write.
    if (comparison.revision !== plannedFor || last.capturesFirst) {
      apart ??= inTurns(host, singly, kernelCall, true);
      return apart(dt, tick);
    }
    for (let at = 0; at < recording.length; at++) {
      if (!recording[at].leavesCalls) continue;
      inParts ??= inTurns(host, parts, batchStage, true);
      return inParts(dt, tick);
    }
    together(dt, tick);
  };
}

/** JavaScript captures a spatial index, and says which tables are written to, before the call. */
function needsOwnCall(kernel: KernelSystem, before: Kernels): boolean {
  if (kernel.indexes.length > 0) return true;
  return kernel.writesWatched && before.some(({ recipes }) => recipes.records);
}

function cut(kernels: Kernels, startsAnew: (kernel: KernelSystem, before: Kernels) => boolean) {
  const parts: KernelSystem[][] = [];
  for (const kernel of kernels) {
    if (parts.length === 0 || startsAnew(kernel, parts[parts.length - 1])) parts.push([]);
    parts[parts.length - 1].push(kernel);
  }
  return parts;
}

function inTurns(
  host: BatchHost,
  parts: readonly Kernels[],
  stageOf: typeof batchStage,
  compares: boolean,
): Stage {
  const turns = parts.map(
    (kernels): Turn => ({
      stage: stageOf(host, kernels),
      system: kernels[kernels.length - 1].system,
    }),
  );
  if (turns.length === 1) return turns[0].stage;
  const comparison = compares ? host.storage.comparison : undefined;
  return (dt, tick) => {
    const error = runTurns(turns, dt, tick, comparison, host.failures);
    if (error !== undefined) throw error;
  };
}
