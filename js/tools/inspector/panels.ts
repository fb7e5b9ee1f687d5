// What the page is shown of a world. Each view is bounded, whatever the world holds.
import { inspect } from "node:util";
import {
  type Entity,
  type FieldDescription,
  generationOf,
  indexOf,
  type World,
} from "../../index.js";
import { type Entry, entriesIn, entryOf, fieldOf, pairOf } from "./catalog.js";
import { cut, textOf } from "./text.js";

const IN_A_ROW = { parts: 12, fields: 6, characters: 32 };
const IN_DETAIL = { pairs: 50, characters: 4096, members: 256 };
const MAX_TABLES = 100;

/** So that looking at an object runs none of its getters, traps or own inspection. */
const OBJECT_STYLE = {
  depth: 1,
  customInspect: false,
  showProxy: true,
  maxArrayLength: 20,
  maxStringLength: 200,
  breakLength: 40,
};

/** A column can hold what its field cannot, and one such value must not hide the others. */
function spelt(read: () => unknown, field: FieldDescription, most: number): string {
  try {
    return cut(textOf(read(), field, most), most);
  } catch (thrown) {
    return `(${(thrown as Error).message})`;
  }
}

const identityOf = (world: World, entity: Entity) => ({
  entity,
  index: indexOf(entity),
  generation: generationOf(entity),
  isDisabled: world.isDisabled(entity),
});

export function rowOf(world: World, entity: Entity) {
  const entries = world.components(entity).map(entryOf);
  const summaryOf = (entry: Entry) => {
    if (entry.kind === "relation") return `→ ${world.target(entity, entry.definition)}`;
    const values = entry.fields.slice(0, IN_A_ROW.fields).map((field) => {
      const read = () => world.get(entity, fieldOf(entry, field.name));
      const isFloat = field.type === "f32" || field.type === "f64";
      return isFloat ? briefly(read() as number) : spelt(read, field, IN_A_ROW.characters);
    });
    return values.join(", ") + (entry.fields.length > IN_A_ROW.fields ? ", …" : "");
  };
  const parts = entries.slice(0, IN_A_ROW.parts).map((it) => [it.name, summaryOf(it)]);
  return { ...identityOf(world, entity), parts, more: entries.length - parts.length };
}

const briefly = (value: number) => `${Number.isInteger(value) ? value : +value.toPrecision(5)}`;

function fieldsOf({ fields }: Entry, read: (name: string) => unknown) {
  return fields.map((field) => {
    const { name, type, element, members = [] } = field;
    const text = spelt(() => read(name), field, IN_DETAIL.characters);
    return {
      name,
      type: element ? `${element.type}[]` : type,
      text,
      isCut: text.length > IN_DETAIL.characters,
      members: type === "enum" && members.length <= IN_DETAIL.members ? members.map(String) : null,
    };
  });
}

function partsOf(world: World, entity: Entity, entry: Entry): object[] {
  const { name, kind, definition } = entry;
  if (kind === "object") {
    const object = cut(inspect(world.get(entity, definition), OBJECT_STYLE), IN_DETAIL.characters);
    return [{ name, fields: [], object }];
  }
  if (kind !== "relation")
    return [{ name, fields: fieldsOf(entry, (it) => world.get(entity, fieldOf(entry, it))) }];
  const targets = world.targets(entity, definition);
  return Array.from(targets.subarray(0, IN_DETAIL.pairs) as Iterable<Entity>, (target, at) => ({
    name,
    target,
    fields: fieldsOf(entry, (it) => world.get(entity, pairOf(entry, target))[it]),
    more: at === IN_DETAIL.pairs - 1 ? targets.length - IN_DETAIL.pairs : 0,
  }));
}

export function detailOf(world: World, entity: Entity) {
  if (!world.isAlive(entity)) return { entity, isAlive: false, parts: [] };
  const canBeAdded = ({ kind, definition }: Entry) =>
    kind === "relation" || !world.has(entity, definition);
  return {
    ...identityOf(world, entity),
    isAlive: true,
    space: world.spaceOf(entity)?.name,
    parts: world.components(entity).flatMap((it) => partsOf(world, entity, entryOf(it))),
    addable: entriesIn(world, "component", "tag", "relation")
      .filter(canBeAdded)
      .map(({ name, kind }) => ({ name, kind })),
  };
}

export function singletonsOf(world: World) {
  const parts = entriesIn(world, "singleton").map((entry) => ({
    name: entry.name,
    fields: fieldsOf(entry, (it) => world.get(fieldOf(entry, it) as never)),
  }));
  return { entity: null, isAlive: true, parts };
}

/** The largest first. */
export function tablesOf(world: World) {
  const tables = world.store.tables().sort((a, b) => b.byteLength - a.byteLength);
  const largest = tables.slice(0, MAX_TABLES).map(({ columns: _, ...table }) => table);
  return { count: tables.length, largest };
}
