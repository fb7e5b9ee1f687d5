import {
  addon,
  type NativeExecutor,
  type NativeKernel,
  natively,
  translate,
} from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { sourceOf } from "../query/drivers.js";
import type { Selection } from "../query/selection.js";
import { LABEL } from "../schema/check.js";
import { EcsError } from "../schema/errors.js";
import type { SystemInfo } from "./system.js";
import { snapshotUses } from "./uses.js";

export type Stage = (dt: number, tick: number) => void;

function compile(system: SystemInfo): NativeKernel {
  const params = system.shape.accesses.map(({ info, writable, optional }) => ({
    component: info.name,
    fields: info.fields.map(({ name, codec }) => ({ name, scalar: codec.name })),
    writable,
    optional,
  }));
  const uses = snapshotUses(system.uses, system[LABEL]).map(([name, value]) => ({
    name,
    value: typeof value === "function" ? sourceOf(value) : value,
    what: typeof value,
  }));
  try {
    return new addon.Kernel(sourceOf(system.body), params, uses, system.singlePrecision);
  } catch (thrown) {
    const { code, message } = translate(thrown);
    throw new EcsError(code, `${system[LABEL]}: ${message}`);
  }
}

/** A kernel system in one world. */
export class KernelSystem {
  readonly kernel: NativeKernel;
  /** A fault skips the rest of the step, so no later kernel may have run by then. */
  readonly endsBatch: boolean;

  constructor(
    readonly system: SystemInfo,
    readonly selection: Selection,
  ) {
    this.kernel = compile(system);
    this.endsBatch = this.kernel.canFault();
  }
}

/** Runs consecutive kernels in one native call. */
export function batchStage(
  { mirror }: Storage,
  executor: NativeExecutor,
  kernels: readonly KernelSystem[],
): Stage {
  const entries = kernels.map(({ system, kernel, selection }) => ({
    system: system.name,
    kernel,
    query: selection.id,
    components: selection.states.map(({ info }) => info.id),
  }));
  const run = natively(() => executor.batch(mirror.native, entries));
  const written = kernels.flatMap(({ selection: { shape, states } }) =>
    states.filter((_, at) => shape.accesses[at].writable),
  );
  return (dt, tick) => {
    mirror.sync();
    for (let at = 0; at < written.length; at++) written[at].written = true;
    try {
      run(dt, tick);
    } catch (thrown) {
      throw translate(thrown);
    }
  };
}
