// Describes a kernel system to the compiler.
import { addon, type KernelDescription, type NativeKernel } from "../host/addon.js";
import { allocate } from "../host/allocate.js";
import { sourceOf } from "../query/callback-source.js";
import { EcsError, LABEL } from "../schema/errors/index.js";
import { EnumCodec } from "../schema/fields/scalars.js";
import { ListCodec } from "../schema/fields/sequences.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf, mathNames, type Used } from "../schema/system/uses.js";
import { gridOf } from "../schema/tilemap.js";
import { DataShapes } from "./data-shapes.js";
import type { KernelRows } from "./kernel-rows.js";
import { streamOf } from "./random.js";
import { toolchainHint } from "./toolchains.js";

type KernelUse = KernelDescription["uses"][number];
type KernelRecord = KernelDescription["params"][number]["record"];

function describeField({ name, codec }: FieldInfo): KernelRecord["fields"][number] {
  const element = codec instanceof ListCodec ? codec.element : codec;
  return {
    name,
    scalar: codec.scalar,
    length: codec.isSingle ? undefined : codec.cells,
    holdsEntities: codec.holdsEntities,
    members: element instanceof EnumCodec ? [...element.members] : undefined,
    unsupported: codec.isFlat
      ? undefined
      : `a t.${codec.kind}${element === codec ? "" : ` of t.${element.kind}`}`,
  };
}

/** What the compiler calls an entry. It refuses any that it does not know, in these words. */
function kindOf(used: Used): string {
  if ("writable" in used && used.writable) return `write(${used.info.name})`;
  if (used.kind === "component") return used.info.storage;
  return ["reader", "resource", "query"].includes(used.kind) ? `a ${used.kind}` : used.kind;
}

function numberOf(used: Used): number | undefined {
  if (used.kind === "spatial") return used.index.dimensions;
  if (used.kind === "tilemap") return used.info.traits.outside;
  if (used.kind === "accumulator") return Number(used.field.component.kind !== "singleton");
  return used.kind === "number" || used.kind === "boolean" ? Number(used.value) : undefined;
}

function sourceOfUsed(used: Used): string | undefined {
  if (used.kind === "math") return mathNames.get(used.value);
  return used.kind === "function" ? sourceOf(used.value) : undefined;
}

function sizeOf(used: Used): [number, number] | undefined {
  return used.kind === "tilemap" ? [gridOf(used.info).columns, gridOf(used.info).rows] : undefined;
}

function concatenate(lists: readonly ArrayLike<number>[]): Float64Array {
  const numbers = allocate(
    Float64Array,
    lists.reduce((sum, { length }) => sum + length, 0),
  );
  let at = 0;
  for (const list of lists) {
    numbers.set(list, at);
    at += list.length;
  }
  return numbers;
}

export function compile(
  system: SystemInfo,
  entries: readonly [string, Used][],
  rows: KernelRows,
): NativeKernel {
  /** Components' methods, which follow the system's own entries as helpers. */
  const helpers: KernelUse[] = [];
  const describe = ({ name, fields, traits }: ComponentInfo): KernelRecord => ({
    name,
    fields: fields.map(describeField),
    methods: Object.entries(traits.methods ?? {}).map(([key, method]) => {
      const source = sourceOf(method as () => unknown);
      const count = helpers.push({ name: `${name}.${key}`, kind: "function", source });
      return { name: key, place: entries.length + count - 1 };
    }),
  });
  const params = system.shape.accesses.map(({ info, writable, optional }) => {
    const byRow = !rows.arePicked && info.storage !== "table";
    if (info.kind !== "object") return { record: describe(info), writable, optional, byRow };
    const message = `a kernel cannot be given the object component ${info.name}: select it with has(${info.name}), or run the system as \`each\` instead`;
    throw new EcsError("KERNEL_COMPILE", `${system[LABEL]}: ${message}`);
  });
  if (system.events !== undefined)
    params.push({
      record: describe(system.events),
      writable: false,
      optional: false,
      byRow: false,
    });
  const places = new Map(entries.map(([, it], at) => [it.kind === "template" && it.parts, at]));
  const numbers: Float64Array[] = [];
  const uses = entries.map(([name, used]): KernelUse => {
    const data =
      used.kind === "data"
        ? new DataShapes(used.value, (it) => places.get(it) as number)
        : undefined;
    for (const list of data?.numbers ?? []) numbers.push(list);
    return {
      name,
      kind: kindOf(used),
      number: data?.count ?? numberOf(used),
      source: sourceOfUsed(used),
      shapes: data?.shapes,
      size: sizeOf(used),
      records: definitionsOf(used).map(describe),
    };
  });
  const description: KernelDescription = {
    source: sourceOf(system.body),
    params,
    uses: [...uses, ...helpers],
    subjects: system.events ? "events" : rows.areSelected ? "selected" : "entities",
    hierarchy: system.shape.hierarchy?.info.name,
    singlePrecision: system.singlePrecision,
    stream: streamOf(system.name),
  };
  try {
    return new addon.Kernel(description, concatenate(numbers));
  } catch (thrown) {
    const { code, message } = thrown as EcsError;
    const sources = [description, ...description.uses].map(({ source }) => source ?? "");
    throw new EcsError(code, `${system[LABEL]}: ${message}${toolchainHint(sources)}`);
  }
}
