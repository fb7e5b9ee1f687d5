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
  const params = system.shape.accesses.map(({ info, writable, optional }) => {
    if (info.kind === "object") {
      const message = `${system[LABEL]}: a kernel cannot be given ${info.name}, an object: use has(${info.name})`;
      throw new EcsError("KERNEL_COMPILE", message);
    }
    const fields = info.fields.map(({ name, codec }) => ({ name, scalar: codec.scalar }));
    return { component: info.name, fields, writable, optional };
  });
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

function refuseOtherFields({ shape, [LABEL]: label }: SystemInfo, kernel: NativeKernel): void {
  for (const [param, position] of kernel.fields()) {
    const { codec, path } = shape.accesses[param].info.fields[position];
    if (codec.kind === codec.scalar) continue;
    const message = `${label}: a kernel cannot use ${path}, a t.${codec.kind}: use each`;
    throw new EcsError("KERNEL_COMPILE", message);
  }
}

/** A kernel system in one world. */
export class KernelSystem {
  readonly kernel: NativeKernel;
  readonly #canFault: boolean;

  constructor(
    readonly system: SystemInfo,
    readonly selection: Selection,
  ) {
    this.kernel = compile(system);
    refuseOtherFields(system, this.kernel);
    this.#canFault = this.kernel.canFault();
  }

  /** Picked rows are copied for the kernel, and a query that no cache holds can be replaced. */
  get runsAlone(): boolean {
    const { picksRows, leaves } = this.selection.shape;
    return picksRows || leaves.some(({ test }) => test === "where");
  }

  /** A fault skips the rest of the step, and watched values are compared after each system. */
  get endsBatch(): boolean {
    const { shape, states } = this.selection;
    const isWatched = states.some((state, at) => shape.accesses[at].writable && state.writes);
    return this.#canFault || this.runsAlone || isWatched;
  }
}

/** Runs consecutive kernels in one native call. */
export function batchStage(
  { mirror }: Storage,
  executor: NativeExecutor,
  kernels: readonly KernelSystem[],
): Stage {
  const [{ selection: first, runsAlone }] = kernels;
  const { picksRows } = first.shape;
  const connect = () => {
    const entries = kernels.map(({ system, kernel, selection }) => ({
      system: system.name,
      kernel,
      query: selection.native().id,
      components: selection.states.map(({ info }) => info.id),
    }));
    return {
      query: entries[0].query,
      run: natively(() => executor.batch(mirror.native, entries, picksRows)),
    };
  };
  const written = kernels.flatMap(({ selection }) =>
    selection.shape.accesses.flatMap(({ writable }, at) => (writable ? { selection, at } : [])),
  );
  let batch = connect();
  return (dt, tick) => {
    mirror.sync();
    if (runsAlone && first.native().id !== batch.query) batch = connect();
    for (let i = 0; i < written.length; i++) {
      const { selection, at } = written[i];
      if (picksRows) selection.openPicked(at);
      else selection.openTables(at);
    }
    try {
      batch.run(dt, tick);
    } catch (thrown) {
      throw translate(thrown);
    }
  };
}
