// The commands that a world has given itself, as its history and its snapshots keep them.
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { EcsError, isEcsError } from "../schema/errors/index.js";
import type { Command } from "./commands/command.js";
import type { Entry } from "./commands/entry.js";
import { messageOf } from "./commands/outcome.js";
import { commandText, parseCommand } from "./commands/text.js";
import { damaged } from "./snapshot/bytes.js";
import { definitionNamed } from "./snapshot/definitions.js";
import type { Names } from "./snapshot/names.js";

/** Gives the entry as it was when it was kept, however often it has been applied since. */
export type KeptCommand = () => Entry;

type Item = [name: string, target: number, values: Record<string, unknown>];
type Spelt = [op: string, subject: unknown, ...items: Item[]];

/** What `drop` calls them all. */
const ALL = "colonnade:commands";

/** Stands for a command that a snapshot could not hold. */
const UNSAVED: Entry = { command() {}, origin: "simulation" };

/** Objects that cannot be saved stay the ones that were given. */
export function keep(storage: TrackedStorage, entry: Entry): KeptCommand {
  const { command, copyOf = entry } = entry;
  const holdsObjects = ({ extras }: Command["bundles"][number]) =>
    extras.some(({ info }) => info.kind === "object");
  try {
    if (typeof command !== "function" && command.bundles.some(holdsObjects)) {
      const text = storage.frozen(() => commandText(command, false));
      return () => ({ ...entry, copyOf, command: parseCommand(storage, text) });
    }
  } catch (thrown) {
    if (!isEcsError(thrown, "NOT_SAVABLE")) throw thrown;
  }
  return () => entry;
}

function lineOf(storage: TrackedStorage, { command }: Entry): string {
  if (typeof command === "function") {
    const remedy = "call world.commands.flush() first, or let it give plain commands";
    const message = `a system or an observer has given commands.defer a callback, which no snapshot can hold: ${remedy}`;
    throw new EcsError("NOT_SAVABLE", message);
  }
  const [op, subject, ...all]: Spelt = JSON.parse(commandText(command, true));
  const traitsOf = ([name]: Item) => definitionNamed(storage, name)?.traits;
  const items = all.filter((item) => !traitsOf(item)?.transient);
  if (items.length === 0 && all.length > 0 && op !== "spawn") return "";
  const versions = items.map((item) => traitsOf(item)?.version ?? 0);
  return `${JSON.stringify([versions, [op, subject, ...items]])}\n`;
}

function lineOrGap(storage: TrackedStorage, entry: Entry): string {
  try {
    return lineOf(storage, entry);
  } catch (thrown) {
    if (isEcsError(thrown, "NOT_SAVABLE")) return "null\n";
    throw thrown;
  }
}

/** With `leavesGaps`, one that cannot be saved is marked as such instead of refused. */
export function saveCommands(
  storage: TrackedStorage,
  all: readonly Entry[],
  leavesGaps: boolean,
): string {
  // A frame's callback is input, as it would be from a timer.
  const entries = all.filter((it) => it.origin !== "frame" || typeof it.command !== "function");
  if (entries.length === 0) return "";
  const line = leavesGaps ? lineOrGap : lineOf;
  return storage.frozen(() => entries.map((entry) => line(storage, entry)).join(""));
}

function mismatch(why: string, cause?: unknown): EcsError {
  const remedy = `use rename or drop; ${JSON.stringify(ALL)} drops all that wait`;
  const message = `a command that waits in this snapshot ${why}: ${remedy}`;
  return new EcsError("SNAPSHOT_MISMATCH", message, cause === undefined ? {} : { cause });
}

function conformed(
  storage: TrackedStorage,
  [old, target, values]: Item,
  version: number,
  names: Names,
) {
  const name = names.of(old);
  if (name === undefined) return [];
  const info = definitionNamed(storage, name);
  if (info === undefined) throw mismatch(`names ${name}, which this world has not registered`);
  const { version: own = 0, migrate } = info.traits;
  const fields = Object.entries(values);
  if (fields.length > 0 && (version > own || (version < own && migrate !== undefined)))
    throw mismatch(`has values for version ${version} of ${name}, which is at ${own} here`);
  const renamed = fields.flatMap(([field, value]) => {
    const key = names.of(field, `${old}.`, `${name}.`);
    return key === undefined ? [] : [[key, value]];
  });
  return [[name, target, info.kind === "object" ? values : Object.fromEntries(renamed)]];
}

function entryOf(storage: TrackedStorage, line: string, names: Names): Entry[] {
  if (line === "null") return [UNSAVED];
  const [versions, [op, subject, ...all]]: [number[], Spelt] = JSON.parse(line);
  const items = all.flatMap((item, at) => conformed(storage, item, versions[at], names));
  if (items.length === 0 && all.length > 0 && op !== "spawn") return [];
  const command = parseCommand(storage, JSON.stringify([op, subject, ...items]));
  return [{ command, origin: "simulation" }];
}

export function loadCommands(storage: TrackedStorage, text: string, names: Names): Entry[] {
  if (text === "" || names.of(ALL) === undefined) return [];
  try {
    return text.split("\n").flatMap((line) => (line === "" ? [] : entryOf(storage, line, names)));
  } catch (thrown) {
    if (!isEcsError(thrown)) throw damaged("a command that cannot be read", thrown);
    if (["DAMAGED_DATA", "SNAPSHOT_MISMATCH"].includes(thrown.code)) throw thrown;
    throw mismatch(`does not fit its definitions (${messageOf(thrown)})`, thrown);
  }
}

export function checkAllSaved(entries: readonly Entry[], tick: number): void {
  if (!entries.includes(UNSAVED)) return;
  const message = `tick ${tick} came with a snapshot, which could not hold a callback or an object that waited in its command queue`;
  throw new EcsError("NOT_SAVABLE", message);
}

/** So that a spawn which waits before and after a restore keeps its ticket, and a frame's stays one. */
export function withTicketsOf(
  storage: TrackedStorage,
  waiting: readonly Entry[],
  loaded: Entry[],
): Entry[] {
  return loaded.map((entry, at) => {
    const old = waiting.at(at);
    if (old === undefined || lineOrGap(storage, old) !== lineOrGap(storage, entry)) return entry;
    return { ...old, command: entry.command, copyOf: old.copyOf ?? old };
  });
}
