// The route that users take, with a registry on loopback that knows no other.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { binaryOf, PLATFORMS } from "../../scripts/release/platforms.js";
import { stage } from "../../scripts/release/stage.js";
import { root, rustTarget } from "../../scripts/run.js";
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

const scratch = scratchFolder();
const own = Object.keys(PLATFORMS).find((it) => PLATFORMS[it].target === rustTarget());
let [registry, settings, project] = [];

async function startRegistry() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const config = {
    storage: "storage",
    listen: address,
    max_body_size: "100mb",
    web: { enable: false },
    packages: { "**": { access: "$all", publish: "$all" } },
    log: { type: "stdout", level: "fatal" },
  };
  writeFileSync(join(scratch, "config.json"), JSON.stringify(config));
  registry = fork(join(TOOLS, "verdaccio/bin/verdaccio"), ["-c", join(scratch, "config.json")], {
    execArgv: [],
  });
  await once(registry, "message");
  writeFileSync(join(scratch, "npmrc"), `//${address}/:_authToken=anyone\n`);
  const values = {
    registry: `http://${address}/`,
    userconfig: join(scratch, "npmrc"),
    cache: join(scratch, "cache"),
    noproxy: "127.0.0.1",
    update_notifier: "false",
  };
  const spellings = Object.entries(values).flatMap(([key, value]) => [
    [`npm_config_${key}`, value],
    [`NPM_CONFIG_${key.toUpperCase()}`, value],
  ]);
  return {
    ...Object.fromEntries(spellings),
    DENO_DIR: join(scratch, "deno"),
    NO_PROXY: "127.0.0.1",
  };
}

beforeAll(async () => {
  settings = await startRegistry();
  // The other platforms' packages are only there to be passed over.
  writeFileSync(join(scratch, "other.node"), "");
  const pathOf = (it) =>
    it === own ? join(root, "binding", binaryOf(it)) : join(scratch, "other.node");
  const binaries = Object.fromEntries(Object.keys(PLATFORMS).map((it) => [it, pathOf(it)]));
  for (const folder of stage(join(scratch, "staged"), binaries))
    await output(folder, "npm", ["publish", "--registry", settings.npm_config_registry], settings);
  project = new Project(scratch);
  await project.install(["--ignore-scripts", "colonnade"], settings);
});
afterAll(() => registry?.kill());

test("npm installs this platform's binary, and nothing that needs a script or Rust", () => {
  const installed = readdirSync(dirname(project.installed)).filter((it) => !it.startsWith("."));
  expect(installed).toEqual(["colonnade", `colonnade-${own}`]);
  expect(project.files().filter((it) => /\.(node|rs)$/.test(it))).toEqual([]);
  expect(JSON.parse(readFileSync(join(project.installed, "package.json"))).scripts).toBeUndefined();
});

test("it runs from an ES module and from CommonJS", async () => {
  expect(await project.run("example.mjs", README_EXAMPLE)).toBe(README_OUTPUT);
  expect(await project.run("example.cjs", asCommonJs(README_EXAMPLE))).toBe(README_OUTPUT);
});

test.each(["forks", "threads"])("it runs in vitest's %s", async (pool) => {
  for (const name of ["a", "b", "c"])
    writeFileSync(join(project.folder, `${name}.test.mjs`), README_TEST);
  const vitest = [join(root, "node_modules/vitest/vitest.mjs"), "run", "--globals", "--pool", pool];
  expect(await output(project.folder, process.execPath, vitest)).toMatch(/Tests +3 passed/);
});

test("it runs by Deno's npm: specifier", async () => {
  const source = README_EXAMPLE.replace('"colonnade"', '"npm:colonnade"');
  const launcher = [...DENO, "--node-modules-dir=auto", "--minimum-dependency-age=0"];
  expect(await new Project(scratch).run("example.mjs", source, launcher, settings)).toBe(
    README_OUTPUT,
  );
});

test("a binary of another version is an error that says what to do", async () => {
  const stale = new Project(scratch);
  await stale.install(["--ignore-scripts", "colonnade"], settings);
  const path = join(stale.installed, "dist/host/addon.js");
  const { version } = JSON.parse(readFileSync(join(root, "package.json")));
  writeFileSync(path, readFileSync(path, "utf8").replace(`"${version}"`, '"99.0.0"'));
  const source =
    'await import("colonnade").catch(({ code, message }) => console.log(code, message));';
  expect(await stale.run("import.mjs", source)).toMatch(
    /^ADDON_MISMATCH Colonnade 99\.0\.0 found .*npm install/,
  );
});
