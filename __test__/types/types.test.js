import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../support/child.js";

const COMPILERS = ["typescript", "typescript-5.4"];

// Only Solid's own declarations need the DOM's, and only Colyseus's need Node's.
const checks = COMPILERS.flatMap((compiler) =>
  ["__test__/types", "__test__/types/ui", "__test__/types/colyseus"].map((project) => [
    compiler,
    project,
  ]),
);

function compile(compiler, project) {
  const tsc = join(root, "node_modules", compiler, "bin/tsc");
  return spawnSync(process.execPath, [tsc, "-p", project], { cwd: root, encoding: "utf8" });
}

function expectToCompile(compiler, project) {
  const { stdout, status } = compile(compiler, project);
  expect(stdout).toBe("");
  expect(status).toBe(0);
}

// Each `@ts-expect-error` beside this file fails the check if its line does compile.
test.each(checks)("the declarations hold under %s, in %s", expectToCompile);

// Inside this package, the compiler could name any type by its file.
test.each(COMPILERS)("another package can export its definitions under %s", (compiler) => {
  const folder = mkdtempSync(join(tmpdir(), "colonnade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const copy = (from, to) => cpSync(join(root, from), join(folder, to), { recursive: true });
  for (const part of ["package.json", "index.d.ts", "dist", "binding/index.d.cts"])
    copy(part, join("node_modules/colonnade", part));
  copy("__test__/types/library/shared.ts", "shared.mts");
  const { compilerOptions } = JSON.parse(readFileSync(join(root, "__test__/types/tsconfig.json")));
  const emitting = { ...compilerOptions, noEmit: false, declaration: true };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions: emitting }));
  expectToCompile(compiler, folder);
});

test.each(COMPILERS)("%s says why a kernel cannot use an entry", (compiler) => {
  mkdirSync(join(root, "target"), { recursive: true });
  const folder = mkdtempSync(join(root, "target/types-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const source = `import { component, system, write } from "colonnade";
    const Health = component("Health", ["now"]);
    system({ name: "a", query: [], uses: { health: write(Health) }, kernel: (it) => it.health.at(it.entity) });`;
  writeFileSync(join(folder, "main.ts"), source);
  const config = { extends: join(root, "__test__/types/tsconfig.json"), include: ["main.ts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  expect(compile(compiler, folder).stdout).toContain(
    "a kernel cannot use write(…): use accumulate",
  );
});
