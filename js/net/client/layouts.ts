// A layout says what a record does, and which values follow.
import type { ComponentInfo } from "../../schema/info.js";
import type { FieldReader } from "./fields.js";
import { damaged, type Input } from "./input.js";
import type { Listed } from "./manifest.js";

export const [LEFT, DESPAWNED, ENTER, UPDATE, RESHAPE] = [0, 1, 2, 3, 4];
const JUMP = 8;

export interface Entry {
  readonly listed: Listed;
  readonly info: ComponentInfo;
  /** Those that are given. A relation counts as one field, so it has all or none. */
  readonly fields: readonly FieldReader[];
  readonly isWhole: boolean;
  readonly hasDifferences: boolean;
}

export interface Layout {
  readonly kind: number;
  readonly jumps: boolean;
  readonly entries: readonly Entry[];
  readonly infos: readonly ComponentInfo[];
  readonly hasSingletons: boolean;
  readonly hasCarried: boolean;
}

function readEntry(input: Input, listed: Listed, hasDifferences: boolean): Entry {
  const { info } = listed;
  const count = info.kind === "relation" ? 1 : listed.fields.length;
  const given: number[] = [];
  for (let first = 0; first < count; first += 8) {
    const mask = input.byte();
    for (let bit = 0; bit < 8; bit++) if ((mask >> bit) & 1) given.push(first + bit);
  }
  if ((given.at(-1) ?? -1) >= count) throw damaged(`gives a field that ${info.name} lacks`);
  const fields = info.kind === "relation" ? [] : given.map((at) => listed.fields[at]);
  return { listed, info, fields, isWhole: given.length === count, hasDifferences };
}

export function readLayout(input: Input, parts: readonly Listed[]): Layout {
  const tag = input.byte();
  const [kind, jumps] = [tag & ~JUMP, (tag & JUMP) !== 0];
  if (kind > RESHAPE || (jumps && kind < ENTER)) throw damaged(`has a record of kind ${tag}`);
  const entries: Entry[] = [];
  for (let least = 0; kind >= ENTER; ) {
    const code = input.upTo(2 * parts.length, "a part") - 1;
    if (code < 0) break;
    if (code >> 1 < least) throw damaged("lists parts out of order");
    entries.push(readEntry(input, parts[code >> 1], (code & 1) === 1));
    least = (code >> 1) + 1;
  }
  const infos = entries.map(({ info }) => info);
  const hasSingletons = infos.some((info) => !info.isCarried);
  const hasCarried = infos.some((info) => info.isCarried);
  return { kind, jumps, entries, infos, hasSingletons, hasCarried };
}
