// Publishes the binaries under npm/ and then the root package.
// It takes the repository's URL. Further arguments go to `npm publish`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root, run } from "../run.js";
import { binaryOf, PLATFORMS } from "./platforms.js";
import { stage } from "./stage.js";

const [url, ...rest] = process.argv.slice(2);
if (!url?.startsWith("https://")) {
  console.error("Give the repository's https URL first.");
  process.exit(1);
}
const repository = { type: "git", url: `git+${url}.git` };
const binaries = Object.keys(PLATFORMS).map((it) => [it, join(root, "npm", it, binaryOf(it))]);
const out = mkdtempSync(join(tmpdir(), "colonnade-"));
for (const cwd of stage(out, Object.fromEntries(binaries), repository)) {
  const { name, version } = JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"));
  // A release that broke off can be run again.
  const known = spawnSync("npm", ["view", `${name}@${version}`, "version"], { encoding: "utf8" });
  if (known.stdout.trim() === version) continue;
  // A plain `npm install colonnade` must not get a prerelease.
  const tag = version.includes("-") ? ["--tag", "next"] : [];
  run("npm", ["publish", ...tag, ...rest], { cwd });
}
