// Describes a kernel system to the compiler.
import { addon, type NativeKernel } from "../host/addon.js";
import { sourceOf } from "../query/callback-source.js";
import { EcsError, LABEL } from "../schema/errors/index.js";
import { EnumCodec } from "../schema/fields/scalars.js";
import { ListCodec } from "../schema/fields/sequences.js";
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import type { SystemInfo } from "../schema/system/system.js";
import { definitionsOf, type Used } from "../schema/system/uses.js";
import { streamOf } from "./random.js";

type Description = ConstructorParameters<typeof addon.Kernel>[0];
type KernelUse = Description["uses"][number];
type KernelRecord = Description["params"][number]["record"];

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
  if (used.kind === "list") return used.value.length;
  if (used.kind === "spatial") return used.index.dimensions;
  return used.kind === "number" || used.kind === "boolean" ? Number(used.value) : undefined;
}

function concatenate(lists: readonly ArrayLike<number>[]): Float64Array {
  const numbers = new Float64Array(lists.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const list of lists) {
    numbers.set(list, at);
    at += list.length;
  }
  return numbers;
}

export function compile(system: SystemInfo, entries: readonly [string, Used][]): NativeKernel {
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
    if (info.kind !== "object") return { record: describe(info), writable, optional };
    const message = `a kernel cannot be given the object component ${info.name}: select it with has(${info.name}), or run the system as \`each\` instead`;
    throw new EcsError("KERNEL_COMPILE", `${system[LABEL]}: ${message}`);
  });
  const uses = entries.map(([name, used]) => ({
    name,
    kind: kindOf(used),
    number: numberOf(used),
    source: used.kind === "function" ? sourceOf(used.value) : undefined,
    records: definitionsOf(used).map(describe),
  }));
  const description = {
    source: sourceOf(system.body),
    params,
    uses: [...uses, ...helpers],
    hierarchy: system.shape.hierarchy?.info.name,
    singlePrecision: system.singlePrecision,
    stream: streamOf(system.name),
  };
  const lists = entries.flatMap(([, used]) => (used.kind === "list" ? [used.value] : []));
  try {
    return new addon.Kernel(description, concatenate(lists));
  } catch (thrown) {
    const { code, message } = thrown as EcsError;
    throw new EcsError(code, `${system[LABEL]}: ${message}`);
  }
}
