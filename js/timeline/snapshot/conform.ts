// Matches a snapshot's definitions and readers with a world's, by name.
//
// Migration is a step before the restore. TypeScript, which has the codecs and `migrate`, converts
// the values of changed definitions, and Rust writes the snapshot anew. The restore itself knows
// only exact matches.
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon, type SavedDefinition } from "../../host/addon.js";
import { EcsError, isEcsError } from "../../schema/errors/index.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import type { ComponentInfo } from "../../schema/info.js";
import { readerKey } from "../../systems/readers.js";
import { joined, newBytes, type Opened, open, written } from "./bytes.js";
import { convert, ownFields } from "./convert.js";
import { definitionNamed } from "./definitions.js";
import type { Names } from "./names.js";
import { migrateObjects, splitUnseen } from "./object-text.js";

const MAX_PROBLEMS_SHOWN = 30;

const family = (storage: string, holdsObjects: boolean) =>
  holdsObjects ? "object component" : ["table", "sparse"].includes(storage) ? "component" : storage;

/** Why the saved definition cannot become this one, if it cannot. */
function obstacle(saved: SavedDefinition, info: ComponentInfo | undefined): string | undefined {
  if (info === undefined) return "is unknown to this world: register it, or use rename or drop";
  const was = family(saved.storage, saved.holdsObjects);
  const is = family(info.storage, info.kind === "object");
  const { transient, load, version = 0 } = info.traits;
  if (was !== is) return `was saved as one kind (${was}) and is another here (${is}): use drop`;
  if (transient) return "is transient here: use drop";
  if (saved.holdsObjects && saved.rows > 0 && !load)
    return "has no load here: give it one, or use drop";
  if (saved.version <= version) return undefined;
  return `has version ${saved.version}, but here only ${version}: run the newer code`;
}

function hasSameValues(saved: SavedDefinition, info: ComponentInfo, names: Names): boolean {
  const fields = ownFields(saved);
  const isAlike = info.fields.every(
    ({ name, codec }, at) => fields[at]?.name === name && fields[at].typeText === typeTextOf(codec),
  );
  const isCurrent = saved.version === (info.traits.version ?? 0);
  return (
    isAlike && isCurrent && fields.length === info.fields.length && !names.reachInto(saved.name)
  );
}

/** One snapshot on its way into one world. It collects all that is in the way, to be told at once. */
class Conformer {
  readonly #problems: string[] = [];
  /** What each saved definition becomes, unless it is dropped. */
  readonly #infos: (ComponentInfo | undefined)[];

  constructor(
    private readonly storage: TrackedStorage,
    private readonly opened: Opened,
    private readonly names: Names,
  ) {
    const taken = new Set<ComponentInfo | undefined>();
    // No system that is added makes a world meet what only a guest reads.
    const guests = opened.contents.readers.filter((it) => it.isGuest && names.ofSystem(it.system));
    this.#infos = opened.contents.definitions.map((saved, at) => {
      const name = names.of(saved.name);
      if (name === undefined) return undefined;
      const info = definitionNamed(storage, name);
      const isTaken = info !== undefined && taken.has(info);
      const why = isTaken ? `would become ${name}, as another does` : obstacle(saved, info);
      if (why !== undefined && (saved.hasData || guests.some((it) => it.definition === at)))
        this.#problems.push(`${JSON.stringify(saved.name)} ${why}`);
      if (why === undefined) taken.add(info);
      return why === undefined ? info : undefined;
    });
  }

  result(readerKeys: ReadonlySet<string>): Opened {
    const { bytes, contents } = this.opened;
    const values = this.#convertAll();
    const readers = this.#readerEdits(readerKeys);
    this.#refuseIfProblems();
    const startup = contents.startup.map(([name]) => this.names.ofSystem(name) ?? "");
    const isAsItIs =
      contents.definitions.every((saved, at) => {
        const info = this.#infos[at];
        return info?.name === saved.name && info.storage === saved.storage && !values.has(at);
      }) &&
      readers.every(({ system }, at) => system === contents.readers[at].system) &&
      startup.every((name, at) => name === contents.startup[at][0]);
    if (isAsItIs) return this.opened;

    const definitions = contents.definitions.map((saved, at) => ({
      component: this.#infos[at]?.id,
      length: values.get(at)?.length,
      objects: this.#migratedObjects(at, saved.objects),
    }));
    const [edits, all] = [{ definitions, readers, startup }, joined([...values.values()])];
    const { native } = this.storage.mirror;
    return open(written((out) => native.rewriteSnapshot(edits, bytes, all, out)));
  }

  /** The new values of each definition that has changed, by its place. */
  #convertAll(): Map<number, Uint8Array> {
    const { bytes, contents } = this.opened;
    const converted = new Map<number, Uint8Array>();
    const changed = contents.definitions.flatMap((saved, at) => {
      const info = this.#infos[at];
      if (info === undefined || hasSameValues(saved, info, this.names)) return [];
      const length = saved.fields.reduce((sum, { width }) => sum + width * saved.rows, 0);
      return { saved, info, at, length };
    });
    if (changed.length === 0) return converted;
    let old = newBytes(changed.reduce((sum, { length }) => sum + length, 0));
    const places = changed.map(({ at }) => at);
    addon.savedValues(places, bytes, old);
    for (const { saved, info, at, length } of changed) {
      const own = old.subarray(0, length);
      old = old.subarray(length);
      try {
        converted.set(at, joined(saved.rows > 0 ? convert(saved, info, own, this.names) : []));
      } catch (thrown) {
        const isMismatch = isEcsError(thrown, "SNAPSHOT_MISMATCH") && thrown.cause === undefined;
        if (!isMismatch) throw thrown;
        if (saved.hasData) this.#problems.push(thrown.message);
        this.#infos[at] = undefined;
      }
    }
    return converted;
  }

  #readerEdits(readerKeys: ReadonlySet<string>) {
    return this.opened.contents.readers.map((reader) => {
      const [system, info] = [this.names.ofSystem(reader.system), this.#infos[reader.definition]];
      const key = system && info && readerKey(system, info.name, reader.interest, reader.ordinal);
      const isAbsent = key && !readerKeys.has(key) && !reader.isGuest;
      if (isAbsent && reader.hasBacklog && !this.names.isRollback) {
        const what = `${info.kind === "event" ? "events" : "removals"} of ${info.name}`;
        const remedy = "add the system before restoring, or use rename or drop";
        const name = JSON.stringify(`system:${reader.system}`);
        this.#problems.push(`${name} has ${what} waiting, and no reader of them here: ${remedy}`);
      }
      const [entities, lines] = splitUnseen(reader.objects);
      return { system, objects: entities + this.#migratedObjects(reader.definition, lines) };
    });
  }

  #migratedObjects(at: number, text: string): string {
    const [info, { version }] = [this.#infos[at], this.opened.contents.definitions[at]];
    const migrates = info?.traits.migrate !== undefined && version < (info.traits.version ?? 0);
    return migrates ? migrateObjects(info, text, version) : text;
  }

  #refuseIfProblems(): void {
    const problems = this.#problems;
    if (problems.length === 0) return;
    const lines = problems.slice(0, MAX_PROBLEMS_SHOWN);
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    const list = problems.length > 1 ? lines.map((line) => `\n  ${line}`).join("") : ` ${lines[0]}`;
    throw new EcsError("SNAPSHOT_MISMATCH", `restoring this snapshot would lose data:${list}`);
  }
}

/** The snapshot as this world would have written it, without its past if anything had to change. */
export function conform(
  storage: TrackedStorage,
  opened: Opened,
  names: Names,
  readerKeys: ReadonlySet<string>,
): Opened {
  return new Conformer(storage, opened, names).result(readerKeys);
}
