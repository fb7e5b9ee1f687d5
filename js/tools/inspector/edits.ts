// What the page asks of the editor.

import { EcsError, type Entity, type World } from "../../index.js";
import { expected, show } from "../../schema/errors/index.js";
import type { Edit, Editor, Transaction } from "../editor/index.js";
import { entryNamed, pairOf } from "./catalog.js";
import { valueOfText } from "./text.js";

type Request = Record<string, unknown>;

/** A definition, or with a target its pair. */
function termOf(world: World, { name, target }: Request): never {
  const entry = entryNamed(world, name);
  return entry.kind === "relation" ? (pairOf(entry, target as Entity) as never) : entry.definition;
}

function set(world: World, transaction: Transaction, request: Request): void {
  const { entity, name, text } = request;
  const { fields, kind } = entryNamed(world, name);
  const field = fields.find((it) => it.name === request.field);
  if (field === undefined)
    throw new EcsError("UNKNOWN_FIELD", `${name} has no field ${show(request.field)}`);
  if (typeof text !== "string") throw expected("a value is given as text", text);
  const value = valueOfText(text, field);
  for (const ref of (field.element ?? field).type === "ref" ? [value].flat() : []) {
    if (ref !== null && !world.isAlive(ref as Entity))
      throw new EcsError("DEAD_ENTITY", `${ref} is not the handle of a live entity`);
  }
  const [term, values] = [termOf(world, request), { [field.name]: value } as never];
  if (kind === "singleton") transaction.set(term, values);
  else transaction.set(entity as Entity, term, values);
}

/** The result of a spawn is its entity. */
export function queueEdit(world: World, editor: Editor, request: Request): Edit<unknown> {
  const { action, name, field } = request;
  const entity = request.entity as Entity;
  const edit = (label: string, body: (it: Transaction) => unknown) =>
    editor.transact(body, { label });
  switch (action) {
    case "undo":
    case "redo":
      return editor[action]();
    case "spawn":
      return edit("spawn", (it) => it.spawn());
    case "despawn":
    case "enable":
    case "disable":
      return edit(action, (it) => it[action](entity));
    case "add":
    case "remove":
      return edit(`${action} ${show(name)}`, (it) => it[action](entity, termOf(world, request)));
    case "set":
      return edit(`set ${show(field)} of ${show(name)}`, (it) => set(world, it, request));
    default:
      throw expected("expected an action, such as set or pause", action);
  }
}
