// A command by name, for another thread or a log, where definitions have other numbers.
//
//   [op, entity or a spawn's space, [name, target or 0, values], …]
//
// A muted one has "muted" before its op. A `spawnGroup` has a list of such items for each entity.

import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { DISABLED, VIEWPOINT } from "../../schema/define.js";
import { EcsError, isEcsError, isRecord } from "../../schema/errors/index.js";
import { EVERYTHING_LIVES } from "../../schema/fields/types.js";
import { type ComponentInfo, type Extra, Packed } from "../../schema/info.js";
import { readWords, valueIn } from "../../schema/packed-words.js";
import { fromJson, toJson } from "../../schema/plain.js";
import { isHandle, pairOf } from "../../schema/relations.js";
import { loadObject, saveObject, saveOf } from "../../schema/saved-objects.js";
import type { Strokes } from "../../schema/tilemap.js";
import { definitionNamed } from "../snapshot/definitions.js";
import { type Command, OPS } from "./command.js";

interface Item {
  readonly info: ComponentInfo;
  readonly extra: Extra | undefined;
  readonly values: Record<string, unknown>;
}

function itemsOf(packed: Packed): Item[] {
  const items: Item[] = [];
  let nextExtra = 0;
  readWords(
    packed,
    (field, ...range) => {
      items[items.length - 1].values[field.name] = valueIn(packed, field, range, EVERYTHING_LIVES);
    },
    (info) => {
      const extra =
        packed.extras[nextExtra]?.info.id === info.id ? packed.extras[nextExtra++] : undefined;
      items.push({ info, extra, values: {} });
    },
  );
  return items;
}

const givenJson = ({ name }: ComponentInfo, given: object) =>
  toJson(given, `what was given to ${name}`);

function valuesJson({ info, extra, values }: Item): unknown {
  if (extra?.instance !== undefined) return { saved: saveObject(info, extra.instance) };
  return givenJson(info, extra?.parameters ? { parameters: extra.parameters } : values);
}

/** A log leaves out transient objects, which are no part of the simulation and may hold anything. */
const isLogged = (info: ComponentInfo) => !(info.kind === "object" && info.traits.transient);

/** Throws for what a log could not hold. An object may change until its turn, and is saved only then. */
export function checkLoggable({ bundles }: Command): void {
  for (const { extras } of bundles) {
    for (const { info, instance, parameters } of extras) {
      if (!isLogged(info)) continue;
      if (instance !== undefined) saveOf(info);
      else if (parameters?.some((it) => Object(it) === it || typeof it === "symbol"))
        givenJson(info, { parameters });
    }
  }
}

export function commandText(command: Command, isForLog: boolean): string {
  const { op, entity, bundles, space, isMuted, cells, imported } = command;
  const spell = (all: readonly Packed[]) => {
    const items = all.flatMap(itemsOf).filter(({ info }) => !isForLog || isLogged(info));
    return items.map((item) => [item.info.name, item.extra?.target ?? 0, valuesJson(item)]);
  };
  const spelt: unknown[] = imported ? imported.group.map(spell) : spell(bundles);
  if (cells) spelt.push([cells.info.name, 0, givenJson(cells.info, cells.strokes)]);
  return JSON.stringify([...(isMuted ? ["muted"] : []), op, space ?? entity, ...spelt]);
}

function bundleOf(op: Command["op"], info: ComponentInfo, target: number, values: unknown): Packed {
  if (info.kind === "object" && isRecord(values)) {
    const { parameters } = values;
    const instance = "saved" in values ? loadObject(info, values.saved) : undefined;
    const extra = Array.isArray(parameters) ? { info, parameters } : { info, instance };
    return new Packed(info.bare.components, info.bare.words, [extra]);
  }
  const packed = op === "remove" ? info.bare : info.pack(values);
  if (target === 0) return packed;
  if (op !== "set") return pairOf(info, target, packed);
  return new Packed(packed.components, packed.words, [{ info, target }]);
}

function fits({ op, entity }: Command, info: ComponentInfo, target: unknown): boolean {
  if (target !== 0 && !(isHandle(target) && info.kind === "relation")) return false;
  if (op === "emit") return info.kind === "event";
  if (op === "paint") return info.kind === "tilemap";
  if (op === "set") return entity === 0 ? info.kind === "singleton" : info.isCarried;
  return info.isCarried && (op === "remove" || info.kind !== "relation" || target !== 0);
}

const malformed = (cause?: unknown) =>
  new EcsError("DAMAGED_DATA", "a command is malformed", { cause });

function strokesIn(values: unknown): Strokes {
  if (Array.isArray(values) && values.every(Array.isArray)) return values as unknown as Strokes;
  throw malformed();
}

type Spelt = [name: unknown, target: number, values: unknown];

function infoIn(storage: TrackedStorage, command: Command, [name, target]: Spelt): ComponentInfo {
  if (typeof name !== "string") throw malformed();
  const info = definitionNamed(storage, name);
  const isHidden =
    info?.traits.hidden && info !== (command.op === "spawnGroup" ? DISABLED : VIEWPOINT);
  if (info !== undefined && !isHidden && fits(command, info, target)) return info;
  const problem = info
    ? "is another kind of definition here"
    : "this world does not know: register it";
  throw new EcsError(
    "INVALID_ARGUMENT",
    `a command names ${JSON.stringify(name)}, which ${problem}`,
  );
}

function parse(storage: TrackedStorage, text: string): Command {
  const words = JSON.parse(text);
  const isMuted = words[0] === "muted";
  const [op, subject, ...items] = words.slice(Number(isMuted));
  const space = op === "spawn" && typeof subject === "string" ? subject : undefined;
  const entity = space === undefined ? subject : 0;
  const hasEntity =
    !["spawn", "emit", "compare", "paint", "spawnGroup"].includes(op) &&
    (op !== "set" || entity !== 0);
  const most = ["spawn", "add", "remove", "spawnGroup"].includes(op)
    ? Infinity
    : Number(["set", "emit", "paint"].includes(op));
  if (!OPS.includes(op) || !(hasEntity ? isHandle(entity) : entity === 0) || items.length > most)
    throw malformed();
  if (items.length === 0 && most === 1 && entity === 0) throw malformed();
  const command = { op, entity, bundles: [], space, isMuted };
  const bundlesOf = (all: Spelt[]) =>
    all.map((it) => bundleOf(op, infoIn(storage, command, it), it[1], fromJson(it[2])));
  if (op === "spawnGroup")
    return { ...command, imported: { group: items.map(bundlesOf), spawned: [] } };
  if (op !== "paint") return { ...command, bundles: bundlesOf(items) };
  const [cells] = items;
  return {
    ...command,
    cells: { info: infoIn(storage, command, cells), strokes: strokesIn(fromJson(cells[2])) },
  };
}

export function parseCommand(storage: TrackedStorage, text: string): Command {
  try {
    return parse(storage, text);
  } catch (thrown) {
    throw isEcsError(thrown) ? thrown : malformed(thrown);
  }
}
