// In docs/api.md, a table's first column names exports or, under a heading that names an export, its
// members. Braces after an export list its members or its options.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { declarations, isOurs, isPrivate } from "./declarations.js";

const page = readFileSync(new URL("../../docs/api.md", import.meta.url), "utf8");
const { checker, entries, exported } = declarations();

const codeIn = (text) => Array.from(text.matchAll(/`([^`]+)`/g), ([, code]) => code);

/** Each is `[entry, export, member?]`. */
function mentionsIn(text) {
  const mentions = [];
  let entry;
  let owner;
  for (const line of text.split(/\r?\n/)) {
    if (line.startsWith("## ")) [entry, owner] = codeIn(line);
    else if (line.startsWith("### ")) [owner] = codeIn(line);
    else if (entry !== undefined && line.startsWith("|")) {
      for (const code of codeIn(line.split(/(?<!\\)\|/)[1])) {
        const [, name] = /^(?:new |<)?(\w+)/.exec(code);
        const members = owner ? [name] : (/\{(.*)\}/.exec(code)?.[1].match(/\w+/g) ?? []);
        mentions.push([entry, owner ?? name], ...members.map((it) => [entry, owner ?? name, it]));
      }
    }
  }
  return mentions;
}

/** Those of a type, a class's instances or an object, and the options of a function or a constructor. */
function membersOf({ symbol, name }) {
  // Its members only narrow those of `Float64Array`.
  if (name === "EntityArray") return [];
  const value = checker.getTypeOfSymbol(symbol);
  const options = [...value.getCallSignatures(), ...value.getConstructSignatures()]
    .flatMap(({ parameters }) => parameters)
    .filter((parameter) => parameter.name === "options")
    .map((parameter) => checker.getNonNullableType(checker.getTypeOfSymbol(parameter)));
  return [checker.getDeclaredTypeOfSymbol(symbol), value, ...options]
    .flatMap((type) => type.getProperties())
    .filter(
      ({ name, declarations }) => !/^(__|prototype$)/.test(name) && declarations?.some(isOurs),
    )
    .filter(({ declarations }) => !declarations.some(isPrivate));
}

/** What two exports share, as by inheritance, need be listed only once. */
function compare(text) {
  const listed = new Set();
  const unknown = mentionsIn(text).filter(([entry, name, member]) => {
    const found = exported.find((it) => it.entry === entry && it.name === name);
    if (found === undefined) return true;
    const symbols = member ? membersOf(found).filter((it) => it.name === member) : [found.symbol];
    for (const node of symbols.flatMap((it) => it.declarations)) listed.add(node);
    return symbols.length === 0;
  });
  const isAbsent = (symbol) => !symbol.declarations.some((node) => listed.has(node));
  const absent = exported.flatMap((it) => [
    ...(isAbsent(it.symbol) ? [`${it.entry} ${it.name}`] : []),
    ...membersOf(it)
      .filter(isAbsent)
      .map(({ name }) => `${it.entry} ${it.name} ${name}`),
  ]);
  return { absent, unknown: unknown.map((it) => it.join(" ")) };
}

test("the reference lists every export, member and option, and nothing else", () => {
  expect(compare(page)).toEqual({ absent: [], unknown: [] });
  for (const entry of entries) expect(page).toContain(`| [\`${entry}\`](`);
});

test("a wrong name of any kind would be noticed", () => {
  const edited = page
    .replace("`systemSet(", "`systemGroup(")
    .replace("`spawnMany(", "`spawnAll(")
    .replace("{ count?, timeout?", "{ count?, timeLimit?");
  const { absent, unknown } = compare(edited);
  expect(unknown).toEqual([
    "colonnade/schema systemGroup",
    "colonnade World spawnAll",

    "colonnade/workers WorkersOptions timeLimit",
  ]);
  expect(absent).toEqual(
    expect.arrayContaining([
      "colonnade World spawnMany",
      "colonnade systemSet",
      "colonnade/workers WorkersOptions timeout",
    ]),
  );
});
