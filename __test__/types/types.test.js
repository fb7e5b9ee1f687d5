import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/child.js";

// Each `@ts-expect-error` beside this file fails the check if its line does compile.
test.each(["typescript", "typescript-5.4"])("the declarations hold under %s", (compiler) => {
  const tsc = join(root, "node_modules", compiler, "bin/tsc");
  const { stdout, status } = spawnSync(process.execPath, [tsc, "-p", "__test__/types"], {
    cwd: root,
    encoding: "utf8",
  });
  expect(stdout).toBe("");
  expect(status).toBe(0);
});
