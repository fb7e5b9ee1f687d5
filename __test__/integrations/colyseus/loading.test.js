import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../support/child.js";
import { copyWith } from "./project.js";
import { is16 } from "./support.js";

const run = (cwd, ...args) =>
  spawnSync(process.execPath, args, { cwd, encoding: "utf8", timeout: 50_000 });

const commonjs = (how) => run(root, join(import.meta.dirname, "commonjs.cjs"), how);

test.each(["first", "last"])("a CommonJS server that requires it %s is joined", (how) => {
  const { stdout, status } = commonjs(how);
  expect([stdout, status]).toEqual(["playing as ann\n", 0]);
});

test("one that imports it is told if that makes two copies of Colyseus", () => {
  expect(commonjs("import").stdout).toMatch(is16 ? /both by import or both by require/ : /playing/);
});

test.each(["0.15.57", "0.16.3", "0.17.40", "0.19.0", "1.0.0"])(
  "@colyseus/core %s is refused on import",
  (version) => {
    const folder = copyWith({});
    const core = join(folder, "node_modules/@colyseus/core");
    mkdirSync(core, { recursive: true });
    writeFileSync(join(core, "package.json"), JSON.stringify({ version }));
    writeFileSync(join(core, "index.js"), "");
    const { stderr } = run(folder, "--input-type=module", "-e", 'import "colonnade/colyseus"');
    expect(stderr).toContain(`^0.18.17 on Node 22 or later, and this is ${version} on Node`);
    expect(stderr).toContain("UNSUPPORTED_RUNTIME");
  },
);
