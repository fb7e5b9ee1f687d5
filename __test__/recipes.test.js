// The recipes that are files and a command. docs.test.js runs the others.
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, scratchFolder } from "./install/project.js";
import { root } from "./support/child.js";

const scratch = scratchFolder();
const PROGRAMS = { "npx vitest": [join(root, "node_modules/vitest/vitest.mjs")], node: [] };
const recipes = readdirSync(join(root, "docs/recipes")).map((name) => [
  name,
  readFileSync(join(root, "docs/recipes", name), "utf8").replaceAll("\r", ""),
]);
const filesOf = (page) => [...page.matchAll(/^```\w+ file=(\S+)\n(.*?)^```/gms)];

test("every recipe has a program that is run", () => {
  const idle = recipes.filter(([, page]) => filesOf(page).length === 0 && !/^```js$/m.test(page));
  expect(idle).toEqual([]);
});

test.each(recipes.filter(([, page]) => filesOf(page).length > 0))("%s", async (_, page) => {
  const folder = mkdtempSync(join(scratch, "recipe-"));
  mkdirSync(join(folder, "node_modules"));
  for (const name of ["colonnade", "vite", "vitest"]) {
    const source = name === "colonnade" ? root : join(root, "node_modules", name);
    symlinkSync(source, join(folder, "node_modules", name), "junction");
  }
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  for (const [, name, source] of filesOf(page)) writeFileSync(join(folder, name), source);
  const [, program, rest] = /^```sh\n(node|npx vitest) (.*)/m.exec(page);
  const run = output(folder, process.execPath, [...PROGRAMS[program], ...rest.split(" ")]);
  await expect(run).resolves.not.toContain("fail");
});
