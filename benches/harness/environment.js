import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { root } from "../../scripts/run.js";
import { PEERS } from "./entrants.js";
import { benches, denoPath } from "./launch.js";

const RUNTIME_VERSIONS = {
  node: () => `node ${process.versions.node}`,
  deno: () => programVersion(denoPath()),
  chromium: () => programVersion(process.env.CHROMIUM ?? "chromium"),
};

/** What a reader needs to know to repeat a run. */
export function describeEnvironment({ runtime, libraries, quick }) {
  return {
    cpu: cpus()[0]?.model.trim() ?? "unknown CPU",
    cores: availableParallelism(),
    platform: `${process.platform} ${process.arch}`,
    runtime: RUNTIME_VERSIONS[runtime](),
    versions: libraries.map(libraryVersion),
    quick,
  };
}

function libraryVersion(library) {
  if (library === "rust") return programVersion("rustc");
  if (library === "javascript") return "plain JavaScript";
  const folder = library in PEERS ? join(benches, "node_modules", PEERS[library]) : root;
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return `${name} ${version}`;
}

function programVersion(program) {
  return execFileSync(program, ["--version"], { encoding: "utf8", stdio: "pipe" })
    .split(/\s/, 2)
    .join(" ");
}
