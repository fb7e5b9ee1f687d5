import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { root } from "../../scripts/run.js";

export const README_EXAMPLE = /```js\n(.*?)```/s.exec(
  readFileSync(join(root, "README.md"), "utf8"),
)[1];
export const README_OUTPUT = "1.6666666269302368";
/** For a test runner that has `test` and `expect` as globals. */
export const README_TEST = README_EXAMPLE.replace(
  /console\.log\((.*)\);.*/,
  `test("moves", () => expect($1).toBe(${README_OUTPUT}));`,
);

export const TOOLS = join(root, "__test__/install/tools/node_modules");

export const DENO = [
  join(root, "node_modules/deno/bin.cjs"),
  "run",
  "--allow-ffi",
  "--allow-env",
  "--allow-read",
];

export const asCommonJs = (source) =>
  source.replace(/import (\{.*?\}) from (".*?")/gs, "const $1 = require($2)");

/** A user's shell has none of what npm, vitest or a git hook set for this repository. */
const OURS = /^(npm_(lifecycle|package|config_local_prefix)|NODE_(ENV|PATH)$|GIT_(DIR|INDEX|WORK))/;
const shell = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name)));

/** Runs a program and gives its standard output. A failure's message has its standard error. */
export async function output(cwd, program, args, env = {}) {
  const { stdout } = await promisify(execFile)(program, args, {
    cwd,
    env: { ...shell, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env },
    maxBuffer: 64 * 2 ** 20,
    shell: program === "npm" && process.platform === "win32",
  });
  return stdout.trim();
}

/** An empty folder that lasts until the calling file's tests have ended. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "colonnade-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A user's new project, in a folder outside the repository. */
export class Project {
  constructor(parent) {
    this.folder = mkdtempSync(join(parent, "game-"));
    this.installed = join(this.folder, "node_modules", "colonnade");
    writeFileSync(join(this.folder, "package.json"), '{ "private": true }');
  }

  install(args, env) {
    return output(this.folder, "npm", ["install", "--no-audit", "--no-fund", ...args], env);
  }

  /** The installed package's files, with forward slashes. */
  files() {
    return readdirSync(this.installed, { recursive: true }).map((file) =>
      file.replaceAll("\\", "/"),
    );
  }

  /** Saves a script and runs it. `launcher` is what Node is given before the script's name. */
  run(name, source, launcher = [], env = {}) {
    writeFileSync(join(this.folder, name), source);
    return output(this.folder, process.execPath, [...launcher, name], env);
  }
}
