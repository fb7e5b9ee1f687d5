import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/child.js";

// Only Solid's own declarations need the DOM's, and only Colyseus's need Node's.
const checks = ["typescript", "typescript-5.4"].flatMap((compiler) =>
  ["__test__/types", "__test__/types/ui", "__test__/types/colyseus"].map((project) => [
    compiler,
    project,
  ]),
);

// Each `@ts-expect-error` beside this file fails the check if its line does compile.
test.each(checks)("the declarations hold under %s, in %s", (compiler, project) => {
  const tsc = join(root, "node_modules", compiler, "bin/tsc");
  const { stdout, status } = spawnSync(process.execPath, [tsc, "-p", project], {
    cwd: root,
    encoding: "utf8",
  });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});
