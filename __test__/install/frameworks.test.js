// The repository has React 19 and Solid 1. These are the other versions.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { root } from "../support/child.js";
import { output, Project, scratchFolder } from "./project.js";

const [beside, apart] = [scratchFolder(), scratchFolder()];
const COPIED = [
  "package.json",
  "vitest.config.js",
  "index.js",
  "index.d.ts",
  "dist",
  "binding",
  "__test__",
];
const COPYING = { recursive: true, filter: (path) => !path.endsWith("node_modules") };

test("the bindings' tests and types also pass on React 18 and Solid 2", async () => {
  const project = new Project(beside);
  await project.install(["react@18", "react-dom@18", "solid-js@2", "@solidjs/web@2"]);
  // A copy of the package finds these first, and all else in the repository's node_modules.
  symlinkSync(join(root, "node_modules"), join(beside, "node_modules"), "junction");
  const { folder } = project;
  for (const name of COPIED) cpSync(join(root, name), join(folder, name), COPYING);
  const node = (...given) => output(folder, process.execPath, given);

  expect(await node("-p", "require('react').version")).toMatch(/^18\./);
  expect(await node("-p", "require('solid-js/package.json').version")).toMatch(/^2\./);
  const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--project", "native"];
  expect(await node(...vitest, "__test__/integrations/ui")).toMatch(/Test Files +\d+ passed/);
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  expect(await node(tsc, "-p", "__test__/types/ui").catch((it) => it.stdout || it)).toBe("");
});

test("older ones install, and are an error on import that says what to do", async () => {
  const project = new Project(apart);
  await project.install(["--ignore-scripts", "react@17", "solid-js@0.26", inject("tarball")]);
  const source = `
    for (const name of ["react", "solid"])
      await import("colonnade/" + name).catch(({ code, message }) => console.log(code, message));`;
  expect((await project.run("import.mjs", source)).split("\n")).toEqual([
    expect.stringMatching(/^UNSUPPORTED_RUNTIME .*needs React 18 or later, but found 17\./),
    expect.stringMatching(/^UNSUPPORTED_RUNTIME .*needs Solid 1 or 2/),
  ]);
});
