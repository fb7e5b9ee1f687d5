// A list of objects as lines of JSON. An object that stands twice is saved once.

import type { Entity } from "../../schema/entity.js";
import { calling } from "../../schema/errors/check.js";
import type { ComponentInfo } from "../../schema/info.js";
import { fromJson, toJson } from "../../schema/plain.js";
import { loadObject, saveObject } from "../../schema/saved-objects.js";
import { damaged } from "./bytes.js";

/** A line that stands for the object of an earlier one. */
class Same {
  constructor(readonly line: number) {}
}

export function readLine(line: string): unknown {
  try {
    const json = JSON.parse(line);
    return Array.isArray(json) && json[0] === "same" ? new Same(json[1]) : fromJson(json);
  } catch (cause) {
    throw damaged("an object that cannot be read", cause);
  }
}

const linesOf = (text: string) => text.split("\n").slice(0, -1);
const asLine = (json: unknown) => `${JSON.stringify(json)}\n`;

export function saveObjects(info: ComponentInfo, instances: readonly unknown[]): string {
  const firsts = new Map<unknown, number>();
  const lines = instances.map((instance, at) => {
    if (firsts.has(instance)) return asLine(["same", firsts.get(instance)]);
    firsts.set(instance, at);
    return asLine(saveObject(info, instance));
  });
  return lines.join("");
}

export function loadObjects(info: ComponentInfo, text: string): unknown[] {
  if (text !== "" && !text.endsWith("\n")) throw damaged("an object that is cut");
  const instances: unknown[] = [];
  for (const saved of linesOf(text).map(readLine)) {
    const isSame = saved instanceof Same;
    if (isSame && !(Number.isInteger(saved.line) && saved.line in instances))
      throw damaged("an object that refers to none");
    instances.push(isSame ? instances[saved.line] : loadObject(info, saved));
  }
  return instances;
}

export function migrateObjects(
  { name, traits }: ComponentInfo,
  text: string,
  from: number,
): string {
  const lines = linesOf(text).map((line) => {
    let saved = readLine(line);
    if (saved instanceof Same) return `${line}\n`;
    saved = calling("SNAPSHOT_MISMATCH", `migrate of ${name}`, () => traits.migrate?.(saved, from));
    return asLine(toJson(saved, `what migrate of ${name} gave`));
  });
  return lines.join("");
}

/** One for each entity among a reader's removals, in the order of their handles. */
export function saveUnseen(info: ComponentInfo, unseen: ReadonlyMap<Entity, unknown>): string {
  const entities = [...unseen.keys()].sort((a, b) => a - b);
  const list = entities.length > 0 ? asLine(entities) : "";
  return (
    list +
    saveObjects(
      info,
      entities.map((entity) => unseen.get(entity)),
    )
  );
}

/** The line of entities, and the lines of their objects. */
export function splitUnseen(text: string): [string, string] {
  const end = text.indexOf("\n") + 1;
  return [text.slice(0, end), text.slice(end)];
}

export function loadUnseen(info: ComponentInfo, text: string, losers: readonly number[]) {
  const [list, lines] = splitUnseen(text);
  const instances = loadObjects(info, lines);
  const entities = list.slice(1, -2).split(",", instances.length).map(Number);
  const unseen = new Map(entities.map((entity, at) => [entity as Entity, instances[at]]));
  if (losers.every((entity) => unseen.has(entity as Entity))) return unseen;
  throw damaged("a removal without its object");
}
