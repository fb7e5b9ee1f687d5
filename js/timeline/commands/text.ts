// A command by name, for another thread or a log, where definitions have other numbers.
//
//   [op, entity or a spawn's space, [name, target or 0, values], …]
//
// A muted one has "muted" before its op.

import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { VIEWPOINT } from "../../schema/define.js";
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
        packed.extras[nextExtra]?.info === info ? packed.extras[nextExtra++] : undefined;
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
  const { op, entity, bundles, space, isMuted, cells } = command;
  const items = bundles.flatMap(itemsOf).filter(({ info }) => !isForLog || isLogged(info));
  const spelt = items.map((item) => [item.info.name, item.extra?.target ?? 0, valuesJson(item)]);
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

function parse(storage: TrackedStorage, text: string): Command {
  const words = JSON.parse(text);
  const isMuted = words[0] === "muted";
  const [op, subject, ...items] = words.slice(Number(isMuted));
  const space = op === "spawn" && typeof subject === "string" ? subject : undefined;
  const entity = space === undefined ? subject : 0;
  const hasEntity =
    !["spawn", "emit", "compare", "paint"].includes(op) && (op !== "set" || entity !== 0);
  const most = ["spawn", "add", "remove"].includes(op)
    ? Infinity
    : Number(["set", "emit", "paint"].includes(op));
  if (!OPS.includes(op) || !(hasEntity ? isHandle(entity) : entity === 0) || items.length > most)
    throw malformed();
  if (items.length === 0 && most === 1 && entity === 0) throw malformed();
  const command = { op, entity, bundles: [] as Packed[], space, isMuted };
  for (const [name, target, values] of items) {
    if (typeof name !== "string") throw malformed();
    const info = definitionNamed(storage, name);
    const isHidden = info?.traits.hidden && info !== VIEWPOINT;
    if (info === undefined || isHidden || !fits(command, info, target)) {
      const problem = info
        ? "is another kind of definition here"
        : "this world does not know: register it";
      const message = `a command names ${JSON.stringify(name)}, which ${problem}`;
      throw new EcsError("INVALID_ARGUMENT", message);
    }
    if (op === "paint")
      return { ...command, cells: { info, strokes: strokesIn(fromJson(values)) } };
    command.bundles.push(bundleOf(op, info, target, fromJson(values)));
  }
  return command;
}

export function parseCommand(storage: TrackedStorage, text: string): Command {
  try {
    return parse(storage, text);
  } catch (thrown) {
    throw isEcsError(thrown) ? thrown : malformed(thrown);
  }
}
