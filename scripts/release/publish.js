// Publishes the binaries under npm/ and then the root package. Arguments go to `npm publish`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, run } from "../run.js";
import { binaryOf, PLATFORMS } from "./platforms.js";
import { stage } from "./stage.js";

const binaries = Object.keys(PLATFORMS).map((it) => [it, join(root, "npm", it, binaryOf(it))]);
for (const cwd of stage(mkdtempSync(join(tmpdir(), "colonnade-")), Object.fromEntries(binaries))) {
  const { name, version } = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  // A release that broke off can be run again.
  const known = spawnSync("npm", ["view", `${name}@${version}`, "version"], { encoding: "utf8" });
  if (known.stdout.trim() !== version) run("npm", ["publish", ...process.argv.slice(2)], { cwd });
}
