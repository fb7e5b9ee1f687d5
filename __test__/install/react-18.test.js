import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/child.js";
import { output, Project, scratchFolder } from "./project.js";

const scratch = scratchFolder();
const COPIED = ["package.json", "vitest.config.js", "index.js", "dist", "binding", "__test__"];

test("the tests of the bindings also pass on React 18", async () => {
  const project = new Project(scratch);
  await project.install(["react@18", "react-dom@18"]);
  // A copy of the package finds this React first, and all else in the repository's node_modules.
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"), "junction");
  const { folder } = project;
  for (const name of COPIED) cpSync(join(root, name), join(folder, name), { recursive: true });
  const node = (...given) => output(folder, process.execPath, given);

  expect(await node("-p", "require('react').version")).toMatch(/^18\./);
  const vitest = join(root, "node_modules/vitest/vitest.mjs");
  const printed = await node(
    vitest,
    "run",
    "__test__/integrations/ui",
    "--exclude",
    "**/bundle.test.js",
  );
  expect(printed).toMatch(/Test Files +5 passed/);
});
