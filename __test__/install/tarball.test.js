import { readFileSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/run.js";
import {
  asCommonJs,
  DENO,
  output,
  Project,
  README_EXAMPLE,
  README_OUTPUT,
  scratchFolder,
} from "./project.js";

const scratch = scratchFolder();
let tarball;

beforeAll(async () => {
  const args = ["pack", "--ignore-scripts", "--json", "--pack-destination", scratch];
  const [{ filename }] = Object.values(JSON.parse(await output(root, "npm", args)));
  tarball = join(scratch, filename);
});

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

  test("has every file that its exports name", () => {
    const { exports } = JSON.parse(readFileSync(join(project.installed, "package.json"), "utf8"));
    const named = Object.values(exports).flatMap((to) => (to.default ? Object.values(to) : to));
    expect(project.files()).toEqual(expect.arrayContaining(named.map(posix.normalize)));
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
