// What is typed into the search box. `inspect` lists its terms.
import {
  type Carried,
  type Entity,
  indexOf,
  type TypeDescription,
  type World,
} from "../../index.js";
import { show } from "../../schema/errors/index.js";
import { type Entry, entriesIn, fieldOf, pairOf } from "./catalog.js";
import { numberOf, valueOfText } from "./text.js";
import { unquoted, wordsOf, wrongSearch } from "./words.js";

type Test = (entity: Entity) => boolean;

/** `ofTable` spares asking each row. With `ofEntity`, which decides, it only narrows. */
interface Tests {
  readonly ofTable?: (definitions: Carried[]) => boolean;
  readonly ofEntity?: Test;
}

/** How a term was read, for the page to say. */
export interface Reading {
  readonly text: string;
  /** Why it may not be what was meant. */
  readonly doubt?: string;
}

type Term = Tests & Reading;

export interface Search {
  readonly readings: Reading[];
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

/** The exact name if there is one, and otherwise that in another case. */
function named<T extends { name: string }>(candidates: T[], name: string): T | undefined {
  const lower = name.toLowerCase();
  const exact = candidates.find((it) => it.name === name);
  return exact ?? candidates.find((it) => it.name.toLowerCase() === lower);
}

function operandOf(text: string, operator: string, type: TypeDescription): unknown {
  if (operator === "~") return text.toLowerCase();
  if (type.type === "f32") return Math.fround(valueOfText(text, type) as number);
  return /^[iuf]\d/.test(type.type) ? numberOf(text) : valueOfText(text, type);
}

function having(world: World, { storage, definition }: Entry): Tests {
  if (storage === "table") return { ofTable: (all) => all.includes(definition) };
  return { ofEntity: (it) => world.has(it, definition) };
}

const fieldsIn = (world: World) =>
  entriesIn(world, "component").flatMap((entry) =>
    entry.fields.map((type) => ({ name: `${entry.name}.${type.name}`, entry, type })),
  );

function comparison(
  world: World,
  path: string,
  operator: string,
  text: string,
): Term & { ofEntity: Test } {
  const found = named(fieldsIn(world), path);
  if (found === undefined || found.type.type === "bytes") {
    const message = `${show(path)} is no field that can be compared: write it as in Health.now < 50`;
    throw wrongSearch(message);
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
  const subject = type.element === undefined ? found.name : `any of ${found.name}`;
  const isText = operator === "~" || typeof given === "string";
  const relation = `${operator === "~" ? "contains" : operator} ${isText ? `"${text}"` : text}`;
  return { ...having(world, entry), ofEntity, text: `${subject} ${relation}` };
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

/** What is no other term is a text. */
function textTerm(world: World, carried: Entry[], word: string): Term {
  const text = unquoted(word);
  const term = { ofEntity: containing(world, carried, text), text: `contains "${text}"` };
  if (word !== text) return term;
  const field = named(fieldsIn(world), text);
  if (field)
    return { ...term, doubt: `${field.name} is a field: add a comparison, such as = or <` };
  const isInName = carried.some(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
  return isInName ? term : { ...term, doubt: "no component has this name" };
}

const doubtOf = (world: World, entity: Entity) =>
  world.isAlive(entity) ? undefined : "no live entity has this handle";

function pairedWith(world: World, relations: Entry[], what: string, target: Entity): Term {
  const pairs = world.isAlive(target) ? relations.map((it) => pairOf(it, target)) : [];
  const ofEntity: Test = (it) => pairs.some((pair) => world.has(it, pair));
  return { ofEntity, text: `has ${what} to ${target}`, doubt: doubtOf(world, target) };
}

function termOf(world: World, word: string): Term {
  const carried = entriesIn(world, "component", "tag", "object", "relation");
  const entry = named(carried, unquoted(word));
  if (entry !== undefined) return { ...having(world, entry), text: `has ${entry.name}` };
  if (word === "is:disabled")
    return { ofEntity: (it) => world.isDisabled(it), text: "is disabled" };
  if (word.startsWith("is:"))
    throw wrongSearch(`${show(word)} is no term: there is only is:disabled`);
  if (word.startsWith("in:")) {
    const space = unquoted(word.slice(3));
    return {
      ofEntity: (it) => world.spaceOf(it)?.name === space,
      text: `is in the space "${space}"`,
    };
  }
  const relations = entriesIn(world, "relation");
  const [, name = "", target] = /^(.+)\((\d+)\)$/.exec(unquoted(word)) ?? [];
  const relation = named(relations, name);
  if (relation !== undefined)
    return pairedWith(world, [relation], relation.name, Number(target) as Entity);
  const [, prefix, digits] = /^(#|to:|)(\d+)$/.exec(word) ?? [];
  const number = Number(digits) as Entity;
  if (prefix === "")
    return { ofEntity: (it) => it === number, text: `is ${number}`, doubt: doubtOf(world, number) };
  if (prefix === "#")
    return { ofEntity: (it) => indexOf(it) === number, text: `has the index ${number}` };
  if (prefix === "to:") return pairedWith(world, relations, "a pair", number);
  return textTerm(world, carried, word);
}

export function parseSearch(world: World, search: string): Search {
  const [ofTables, ofEntities]: [Search["picksTable"][], Test[]] = [[], []];
  const readings: Reading[] = [];
  for (const { isReversed, word, comparison: compared } of wordsOf(search)) {
    const { ofTable, ofEntity, text, doubt }: Term = compared
      ? comparison(world, unquoted(word), compared.operator, compared.operand)
      : termOf(world, word);
    readings.push({ text: isReversed ? `not: ${text}` : text, doubt });
    if (!isReversed) {
      if (ofTable) ofTables.push(ofTable);
      if (ofEntity) ofEntities.push(ofEntity);
    } else if (ofEntity) ofEntities.push((entity) => !ofEntity(entity));
    else ofTables.push((definitions) => !ofTable?.(definitions));
  }
  return {
    readings,
    picksTable: (definitions) => ofTables.every((test) => test(definitions)),
    picksEntity: (entity) => ofEntities.every((test) => test(entity)),
  };
}
