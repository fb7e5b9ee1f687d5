// The tests of Colyseus run on 0.16. Here they run again, in a copy of the package that finds 0.18.
import { execFile } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { copyWith } from "../integrations/colyseus/project.js";
import { root } from "../support/child.js";

const LIMIT = 900_000;
const TOOLS = ["vitest", "esbuild", "playwright-core", "solid-js", "@types"];
const home = join(import.meta.dirname, "colyseus/0.18");
const installed = (path) => join(home, "node_modules", path);

function run(cwd, command, ...args) {
  const env = Object.entries(process.env).filter(([name]) => !name.startsWith("VITEST"));
  const options = { cwd, env: Object.fromEntries(env), timeout: LIMIT, maxBuffer: 2 ** 26 };
  return new Promise((resolve, reject) =>
    execFile(command, args, options, (error, stdout) =>
      error ? reject(new Error(`${stdout}\n${error.message}`)) : resolve(stdout),
    ),
  );
}

function node22() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  const path = installed(`node-${process.platform}-${process.arch}/bin/node`);
  if (existsSync(path)) return path;
  throw new Error("Colyseus 0.18 needs Node 22: run this test with it");
}

function project() {
  const folder = copyWith({
    ...Object.fromEntries(TOOLS.map((name) => [name, join(root, "node_modules", name)])),
    "@colyseus": installed("@colyseus"),
    "colyseus.js": installed("@colyseus/sdk"),
  });
  const filter = (path) => basename(path) !== "node_modules" && path !== import.meta.filename;
  for (const path of ["__test__", "vitest.config.js"])
    cpSync(join(root, path), join(folder, path), { recursive: true, filter });
  return folder;
}

beforeAll(() => run(home, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"), LIMIT);

test.each([
  ["rooms and sessions", ["--project", "native", "integrations/colyseus/"]],
  ["processes and links", ["--config", "__test__/e2e/vitest.config.js", "e2e/colyseus"]],
])("%s work on Colyseus 0.18", { timeout: LIMIT }, async (_, args) => {
  const vitest = join(root, "node_modules/vitest/vitest.mjs");
  expect(await run(project(), node22(), vitest, "run", ...args)).toContain("passed");
});

test.each(["typescript", "typescript-5.4"])("%s takes its types", async (compiler) => {
  const tsc = join(root, "node_modules", compiler, "bin/tsc");
  expect(await run(project(), process.execPath, tsc, "-p", "__test__/types/colyseus")).toBe("");
});
