// What is typed into the search box. docs/inspector.md has its terms.
import {
  type Carried,
  EcsError,
  type Entity,
  indexOf,
  type TypeDescription,
  type World,
} from "../../index.js";
import { show } from "../../schema/errors/index.js";
import { type Entry, entriesIn, fieldOf, pairOf } from "./catalog.js";
import { numberOf, valueOfText } from "./text.js";

const MAX_LENGTH = 256;
const TERM = /(!?)((?:"[^"]*"?|[^\s"!=<>~,&])+)(?:\s*([!=]==?|<=|>=|[=<>~])\s*("[^"]*"?|\S*))?/g;

type Test = (entity: Entity) => boolean;

/** `ofTable` spares asking each row. With `ofEntity`, which decides, it only narrows. */
interface Term {
  readonly ofTable?: (definitions: Carried[]) => boolean;
  readonly ofEntity?: Test;
}

export interface Search {
  readonly picksTable: (definitions: Carried[]) => boolean;
  readonly picksEntity: Test;
}

const COMPARISONS: Record<string, (value: number, given: number) => boolean> = {
  "=": (value, given) => value === given || Object.is(value, given),
  "!=": (value, given) => value !== given && !Object.is(value, given),
  "<": (value, given) => value < given,
  "<=": (value, given) => value <= given,
  ">": (value, given) => value > given,
  ">=": (value, given) => value >= given,
  "~": (value, given) => `${value}`.toLowerCase().includes(`${given}`),
};

/** As programmers type them. */
const SPELLINGS: Record<string, string> = { "==": "=", "===": "=", "!==": "!=" };

const unquoted = (text: string) => text.replaceAll('"', "");

/** The exact name if there is one, and otherwise that in another case. */
function named<T extends { name: string }>(candidates: T[], name: string): T | undefined {
  const lower = name.toLowerCase();
  const exact = candidates.find((it) => it.name === name);
  return exact ?? candidates.find((it) => it.name.toLowerCase() === lower);
}

function operandOf(text: string, operator: string, type: TypeDescription): unknown {
  if (operator === "~") return text.toLowerCase();
  if (type.type === "f32") return Math.fround(numberOf(text));
  return /^[iuf]\d/.test(type.type) ? numberOf(text) : valueOfText(text, type);
}

function having(world: World, { storage, definition }: Entry): Term {
  if (storage === "table") return { ofTable: (all) => all.includes(definition) };
  return { ofEntity: (it) => world.has(it, definition) };
}

function comparison(
  world: World,
  path: string,
  operator: string,
  text: string,
): Term & { ofEntity: Test } {
  const fields = entriesIn(world, "component").flatMap((entry) =>
    entry.fields.map((type) => ({ name: `${entry.name}.${type.name}`, entry, type })),
  );
  const found = named(fields, path);
  if (found === undefined || found.type.type === "bytes") {
    const message = `${show(path)} is no field that can be compared: write it as in Health.now < 50`;
    throw new EcsError("INVALID_QUERY", message);
  }
  const { entry, type } = found;
  const field = fieldOf(entry, type.name);
  const given = operandOf(text, operator, type.element ?? type) as number;
  const holds = (value: unknown) => COMPARISONS[operator](value as number, given);
  const ofEntity: Test = (entity) => {
    const value = world.tryGet(entity, field);
    if (value === undefined) return false;
    return type.element === undefined ? holds(value) : (value as unknown[]).some(holds);
  };
  return { ...having(world, entry), ofEntity };
}

/** In a component's name, or in one of its fields of text. */
function containing(world: World, carried: Entry[], text: string): Test {
  const lower = text.toLowerCase();
  const tests = carried.flatMap((entry): Test[] => {
    if (entry.name.toLowerCase().includes(lower)) return [(it) => world.has(it, entry.definition)];
    const fields = entry.kind === "component" ? entry.fields : [];
    return fields
      .filter(({ type }) => type === "string")
      .map(({ name }) => comparison(world, `${entry.name}.${name}`, "~", lower).ofEntity);
  });
  return (entity) => tests.some((test) => test(entity));
}

function pairedWith(world: World, relations: Entry[], target: Entity): Term {
  const pairs = world.isAlive(target) ? relations.map((it) => pairOf(it, target)) : [];
  return { ofEntity: (it) => pairs.some((pair) => world.has(it, pair)) };
}

function termOf(world: World, word: string): Term {
  const carried = entriesIn(world, "component", "tag", "object", "relation");
  const entry = named(carried, unquoted(word));
  if (entry !== undefined) return having(world, entry);
  if (word === "is:disabled") return { ofEntity: (it) => world.isDisabled(it) };
  if (word.startsWith("is:"))
    throw new EcsError("INVALID_QUERY", `${show(word)} is no term: there is only is:disabled`);
  if (word.startsWith("in:")) {
    const space = unquoted(word.slice(3));
    return { ofEntity: (it) => world.spaceOf(it)?.name === space };
  }
  const relations = entriesIn(world, "relation");
  const [, name = "", target] = /^(.+)\((\d+)\)$/.exec(unquoted(word)) ?? [];
  const relation = named(relations, name);
  if (relation !== undefined) return pairedWith(world, [relation], Number(target) as Entity);
  const [, prefix, digits] = /^(#|to:|)(\d+)$/.exec(word) ?? [];
  const number = Number(digits) as Entity;
  if (prefix === "") return { ofEntity: (it) => it === number };
  if (prefix === "#") return { ofEntity: (it) => indexOf(it) === number };
  if (prefix === "to:") return pairedWith(world, relations, number);
  return { ofEntity: containing(world, carried, unquoted(word)) };
}

export function parseSearch(world: World, text: string): Search {
  if (text.length > MAX_LENGTH)
    throw new EcsError("INVALID_QUERY", `a search may have at most ${MAX_LENGTH} characters`);
  const [ofTables, ofEntities]: [Search["picksTable"][], Test[]] = [[], []];
  for (const [, negation, word, operator, operand] of text.matchAll(TERM)) {
    const { ofTable, ofEntity }: Term = operator
      ? comparison(world, unquoted(word), SPELLINGS[operator] ?? operator, unquoted(operand))
      : termOf(world, word);
    if (negation === "") {
      if (ofTable) ofTables.push(ofTable);
      if (ofEntity) ofEntities.push(ofEntity);
    } else if (ofEntity) ofEntities.push((entity) => !ofEntity(entity));
    else ofTables.push((definitions) => !ofTable?.(definitions));
  }
  return {
    picksTable: (definitions) => ofTables.every((test) => test(definitions)),
    picksEntity: (entity) => ofEntities.every((test) => test(entity)),
  };
}
