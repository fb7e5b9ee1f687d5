import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { runModule } from "../support/child.js";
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

test("no public type leads into the engine or the addon", () => {
  expect(listed.filter((line) => /^(index\.d\.cts:|native: class)/.test(line))).toEqual([]);
});

test("a loss of any kind would be noticed", () => {
  const losses = [
    ["hasPlugin(plugin: Dependency): boolean;", "", "{ hasPlugin("],
    ["runSystem(system: System, dt?: number)", "runSystem(system: System)", "{ runSystem("],
    ["update(dt: number)", "update(dt: 1)", "{ update(dt"],
    ["maxCatchUp?: number;", "", "WorldOptions { maxCatchUp"],
    ["tickRate?: number;", "tickRate: number;", "WorldOptions { tickRate"],
    ["acyclic?: boolean;", "", "RelationOptions { acyclic"],
    ["existing?: boolean;", "", "existing?"],
    [' | "QUEUE_FULL"', "", 'EcsErrorCode | "QUEUE_FULL"'],
    [' | "postUpdate"', "", 'BuiltInPhase | "postUpdate"'],
    ['"exact" | "f32"', '"exact"', "{ precision?"],
    ["entity(): EntityBuilder;", "", "{ entity(): EntityBuilder }"],
    ["export { diff }", "export type { diff }", "exports value diff"],
  ];
  const edit = (text) => losses.reduce((it, [from, to]) => it.replaceAll(from, to), text);
  const lost = without(surface(), surface(edit)).join("\n");
  for (const [, , shown] of losses) expect(lost).toContain(shown);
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
