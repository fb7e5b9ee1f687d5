import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { root } from "../../scripts/run.js";
import {
  asCommonJs,
  DENO,
  output,
  Project,
  README_EXAMPLE,
  README_OUTPUT,
  README_TEST,
  scratchFolder,
  TOOLS,
} from "./project.js";

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const SUBPATHS = Object.keys(exports)
  .filter((it) => exports[it].types)
  .map((it) => posix.join("colonnade", it));

const scratch = scratchFolder();
const tarball = inject("tarball");

async function projectWithTarball() {
  const project = new Project(scratch);
  await project.install(["--ignore-scripts", tarball]);
  return project;
}

describe("a tarball installed with scripts off", () => {
  let project;
  beforeAll(async () => {
    project = await projectWithTarball();
  });

  test("runs the README's example under Node", async () => {
    expect(await project.run("example.mjs", README_EXAMPLE)).toBe(README_OUTPUT);
  });

  test("runs the README's example under Deno", async () => {
    expect(await project.run("example.mjs", README_EXAMPLE, DENO)).toBe(README_OUTPUT);
  });

  test("runs it by require", async () => {
    const source = asCommonJs(README_EXAMPLE);
    expect(source).toContain('require("colonnade")');
    expect(await project.run("example.cjs", source)).toBe(README_OUTPUT);
  });

  test("runs it as WebAssembly", async () => {
    const source = `${README_EXAMPLE}console.log((await import("colonnade")).host);`;
    const printed = await project.run("wasm.mjs", source, [], { COLONNADE_HOST: "wasm" });
    expect(printed).toBe(`${README_OUTPUT}\nwasm`);
  });

  test("runs it under Bun, and gets Node's results in the scenario", async () => {
    // Its install script would move the binary out of this platform's package.
    const [platform] = readdirSync(join(TOOLS, "@oven"));
    const bun = join(TOOLS, "@oven", platform, "bin/bun");
    writeFileSync(join(project.folder, "bun.mjs"), README_EXAMPLE);
    expect(await output(project.folder, bun, ["bun.mjs"])).toBe(README_OUTPUT);
    const scenario = ["__test__/valgrind/scenario.js", "--quick"];
    expect(await output(root, bun, scenario)).toBe(await output(root, process.execPath, scenario));
  });

  test("runs it in Jest, from two test files in one process", async () => {
    for (const name of ["a", "b"])
      writeFileSync(join(project.folder, `${name}.test.mjs`), README_TEST);
    const jest = [
      "--experimental-vm-modules",
      join(TOOLS, "jest/bin/jest.js"),
      "--runInBand",
      "--json",
    ];
    const report = JSON.parse(await output(project.folder, process.execPath, jest));
    expect(report.numPassedTests).toBe(2);
  });

  test("loads every subpath that needs no peer, by import and by require", async () => {
    const paths = SUBPATHS.filter((it) => !/react|solid|colyseus|metrics|thread/.test(it));
    expect(paths).toEqual(expect.arrayContaining(["colonnade/prediction", "colonnade/testing"]));
    const source = `
      (async () => {
        for (const path of ${JSON.stringify(paths)}) {
          const [required, imported] = [require(path), await import(path)];
          const names = Object.keys(imported);
          if (names.length > 0 && names.every((it) => required[it] === imported[it])) console.log(path);
        }
      })();`;
    expect((await project.run("subpaths.cjs", source)).split("\n")).toEqual(paths);
  });

  test.each([
    ["typescript", { module: "esnext", moduleResolution: "bundler" }],
    ["typescript-5.4", { module: "commonjs", moduleResolution: "node" }],
  ])("has types for a page without Node's, under %s with %o", async (compiler, resolution) => {
    const paths = SUBPATHS.filter((it) => !/react|solid|colyseus|metrics/.test(it));
    const lines = paths.map((path, at) => `export * as m${at} from "${path}";`);
    writeFileSync(join(project.folder, "page.ts"), lines.join("\n"));
    const compilerOptions = {
      ...resolution,
      strict: true,
      noEmit: true,
      target: "es2022",
      types: [],
    };
    writeFileSync(
      join(project.folder, "tsconfig.json"),
      JSON.stringify({ compilerOptions, files: ["page.ts"] }),
    );
    const tsc = join(root, "node_modules", compiler, "bin/tsc");
    const errors = await output(project.folder, process.execPath, [tsc]).catch(
      (it) => it.stdout || it,
    );
    expect(errors).toBe("");
  });

  test("has every file that its exports name", () => {
    const named = Object.values(exports).flatMap((to) => (to.default ? Object.values(to) : to));
    const files = project.files();
    expect(named.filter((it) => !files.includes(posix.normalize(it)))).toEqual([]);
  });
});

describe("without its binary", () => {
  let project;
  beforeAll(async () => {
    project = await projectWithTarball();
    const binaries = project.files().filter((file) => file.endsWith(".node"));
    expect(binaries).not.toEqual([]);
    for (const binary of binaries) rmSync(join(project.installed, binary));
  });

  test.each([
    ["Node", []],
    ["Deno", DENO],
  ])("importing under %s fails with an error that says what to do", async (_, launcher) => {
    const source = `
      import { EcsError } from "colonnade/schema";
      const error = await import("colonnade").catch((thrown) => thrown);
      const { code, message } = error;
      console.log(JSON.stringify({ isEcsError: error instanceof EcsError, code, message }));`;
    const error = JSON.parse(await project.run("import.mjs", source, launcher));
    expect(error).toMatchObject({ isEcsError: true, code: "ADDON_MISSING" });
    expect(error.message).toContain(process.platform);
    expect(error.message).toMatch(/npm (run build|install|rebuild)/);
  });

  test("colonnade/schema still defines components", async () => {
    const source = `
      import { component, describe, t } from "colonnade/schema";
      console.log(describe(component("Position", { x: t.f32() })).name);`;
    expect(await project.run("schema.mjs", source)).toBe("Position");
  });
});
