// Reads a packet's records into new versions, and changes nothing.
import { INDEXES } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { type Raw, type Row, readHandle, readRow } from "./fields.js";
import { damaged, type Input } from "./input.js";
import { DESPAWNED, ENTER, type Entry, type Layout, readLayout, UPDATE } from "./layouts.js";
import type { Listed } from "./manifest.js";
import { type Pairs, partOf, SINGLETONS, Version } from "./moment.js";
import type { Present, Update } from "./present.js";

const MAX_GENERATION = 2 ** 28 - 1;
const NOTHING: readonly never[] = [];

function readPairs(input: Input, { info, fields }: Listed): Pairs {
  const pairs = new Map<number, Row>();
  for (let target = readHandle(input); target !== 0; target = readHandle(input))
    pairs.set(target, readRow(input, fields));
  if (info.traits.exclusive && pairs.size > 1) throw damaged(`gives ${info.name} two targets`);
  return pairs;
}

function readData(input: Input, entry: Entry, held: Row | Pairs | undefined): Row | Pairs {
  const { info, fields, isWhole, hasDifferences } = entry;
  if (held === undefined && (hasDifferences || !isWhole))
    throw damaged(`changes a ${info.name} that this replica lacks`);
  if (info.kind === "relation" && isWhole) return readPairs(input, entry.listed);
  if (held === undefined) return readRow(input, fields);
  if (fields.length === 0) return held;
  const row = (held as Raw[]).slice();
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at];
    row[field.position] =
      hasDifferences && field.codec.isSingle
        ? field.difference(input, row[field.position] as number)
        : field.whole(input);
  }
  return row;
}

const areSame = (a: readonly ComponentInfo[], b: readonly ComponentInfo[]) =>
  a.length === b.length && a.every((info, at) => info === b[at]);

function readVersion(input: Input, layout: Layout, slot: number, tick: number, held?: Version) {
  const { kind, entries } = layout;
  if (slot === SINGLETONS ? layout.hasCarried : layout.hasSingletons)
    throw damaged("mixes up singletons and entities");
  let handle = held?.handle ?? 0;
  if (kind === ENTER) {
    const generation = input.upTo(MAX_GENERATION, "a generation");
    handle = generation && generation * INDEXES + slot - 1;
  }
  if (handle === 0) throw damaged("changes an entity that this replica lacks");
  const same = held?.handle === handle ? held : undefined;
  const jumpTick = layout.jumps ? input.upTo(tick, "a teleport's tick") : (same?.jumpTick ?? -1);

  if (kind === UPDATE) {
    const { infos, data: before } = same as Version;
    const data = before.slice();
    for (let at = 0, place = 0; at < entries.length; at++) {
      while (place < infos.length && infos[place] !== entries[at].info) place++;
      if (place === infos.length) throw damaged("changes a part that this replica lacks");
      data[place] = readData(input, entries[at], before[place]);
    }
    return new Version(slot, handle, tick, jumpTick, infos, data);
  }
  const kept = kind === ENTER ? undefined : same;
  const data = entries.map((entry) => readData(input, entry, kept && partOf(kept, entry.info)));
  const infos = same && areSame(same.infos, layout.infos) ? same.infos : layout.infos;
  return new Version(slot, handle, tick, jumpTick, infos, data);
}

function emptied(previous: Version, tick: number): Version {
  const version = new Version(previous.slot, 0, tick, -1, NOTHING, NOTHING);
  version.previous = previous;
  return version;
}

/** With `isFresh`, the packet builds on nothing, and whatever it does not name is gone. */
export function readRecords(
  input: Input,
  parts: readonly Listed[],
  present: Present,
  { tick, isFresh }: Pick<Update, "tick" | "isFresh">,
): Update {
  const versions: Version[] = [];
  const despawned = new Set<number>();
  const layouts: Layout[] = [];
  let layout: Layout | undefined;
  for (let slot = -1; input.left > 0; ) {
    const head = input.upTo(2 * INDEXES + 1, "a gap");
    slot += 1 + (head >> 1);
    if ((head & 1) === 0) {
      const number = input.upTo(layouts.length, "a layout");
      if (number === layouts.length) layouts.push(readLayout(input, parts));
      layout = layouts[number];
    }
    if (layout === undefined || slot > INDEXES) throw damaged("has a record without a place");
    const previous = present.at(slot);
    if (layout.kind >= ENTER) {
      const version = readVersion(input, layout, slot, tick, isFresh ? undefined : previous);
      version.previous = previous;
      versions.push(version);
    } else if (previous !== undefined && previous.handle !== 0) {
      if (layout.kind === DESPAWNED) despawned.add(slot);
      versions.push(emptied(previous, tick));
    }
  }
  if (isFresh) {
    const named = new Set(versions.map(({ slot }) => slot));
    for (const slot of present.slots())
      if (!named.has(slot)) versions.push(emptied(present.at(slot) as Version, tick));
  }
  return { tick, versions, despawned, isFresh };
}
