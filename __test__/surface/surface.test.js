import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, runModule } from "../support/child.js";
import { MANUAL } from "../support/manual.js";
import { declarations } from "./declarations.js";
import { LISTING, surface } from "./surface.js";

const listed = readFileSync(LISTING, "utf8").trimEnd().split(/\r?\n/);
const without = (lines, others) => lines.filter((line) => !others.includes(line));

// Loading the addon checks that it and the TypeScript agree.
test("the package has the version of its addon", () => {
  const require = createRequire(import.meta.url);
  expect(require("../../binding/index.cjs").version()).toBe(require("../../package.json").version);
});

test("the public declarations lose nothing, and gain nothing by accident", () => {
  const present = surface();
  expect(
    { lost: without(listed, present), unlisted: without(present, listed) },
    "if all that was released still compiles, run `node __test__/surface/update.js`",
  ).toEqual({ lost: [], unlisted: [] });
});

test("the declarations lead to no member that the manual does not show", () => {
  const text = MANUAL.map((page) => readFileSync(join(root, page), "utf8")).join("\n");
  const shown = new Set(text.match(/```.*?```|`[^`]+`/gs).flatMap((code) => code.match(/\w+/g)));
  const membersIn = (line) => line.split(": ")[0].match(/(?<=\.)[a-z_]\w*/gi) ?? [];
  // These members only narrow those of `Float64Array`.
  const own = surface().filter((line) => !line.startsWith("EntityArray."));
  expect(own.filter((line) => membersIn(line).some((name) => !shown.has(name)))).toEqual([]);
});

test("a loss of any kind would be noticed", () => {
  const losses = [
    ["hasPlugin(plugin: Dependency): boolean;", "", "World.hasPlugin(): boolean"],
    [
      "runSystem(system: System, dt?: number)",
      "runSystem(system: System)",
      "World.runSystem(1?): number",
    ],
    ["update(dt: number)", "update(dt: 1)", "World.update(0): number"],
    ["maxCatchUp?: number;", "", "WorldOptions.maxCatchUp?: number"],
    ["tickRate?: number;", "tickRate: number;", "WorldOptions.tickRate?: number"],
    ["acyclic?: boolean;", "", "relation(1?).acyclic?: boolean"],
    ["existing?: boolean;", "", "World.on(3?).existing?: boolean"],
    [' | "QUEUE_FULL"', "", 'EcsErrorCode: "QUEUE_FULL"'],
    [' | "postUpdate"', "", 'Phase: "postUpdate"'],
    ['"exact" | "f32"', '"exact"', 'SystemOptions.precision?: "f32"'],
    ["entity(): EntityBuilder;", "", "World.entity(): EntityBuilder"],
    ["export { diff }", "export type { diff }", "colonnade exports value diff"],
  ];
  const edit = (text) => losses.reduce((it, [from, to]) => it.replaceAll(from, to), text);
  const lost = without(surface(), surface(edit));
  for (const [, , line] of losses) expect(lost).toContain(line);
});

test("a name that users cannot write is free to change", () => {
  const { exported } = declarations();
  const types = new Set();
  declarations((text) => {
    for (const [, name] of text.matchAll(
      /^(?:export )?(?:declare )?(?:type|interface|class) (\w+)/gm,
    ))
      types.add(name);
    return text;
  });
  for (const { name } of exported) types.delete(name);
  const rename = (text) => text.replace(/\w+/g, (word) => (types.has(word) ? `${word}2` : word));
  expect(types.size).toBeGreaterThan(50);
  expect(surface(rename)).toEqual(surface());
});

test("each entry point exports at run time exactly the values that it declares", () => {
  const { entries, exported } = declarations();
  // This one is a worker's script.
  const modules = entries.filter((entry) => entry !== "colonnade/workers/thread");
  const found = runModule(`
    for (const entry of ${JSON.stringify(modules)})
      for (const name in await import(entry)) console.log(entry, name);`);
  const values = exported.filter((it) => it.isValue).map((it) => `${it.entry} ${it.name}`);
  expect(found.split("\n").sort()).toEqual(values.sort());
});
