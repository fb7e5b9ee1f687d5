import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs a program to its end, and ends this process if it fails. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** The target that `napi build` passes to cargo. Naming it everywhere shares one build cache. */
export function rustTarget() {
  const { stdout, status } = spawnSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" });
  if (status === 0) return stdout.trim();
  console.error("Building Colonnade from source needs Rust 1.94 or later: see https://rustup.rs");
  process.exit(1);
}

/** Installs a folder's locked dependencies, unless this lock file's are there already. */
export function installDependencies(folder) {
  const lock = readFileSync(join(folder, "package-lock.json"));
  const digest = createHash("sha256").update(lock).digest("hex");
  const stamp = join(folder, "node_modules", ".installed-lock");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  run("npm", ["ci", "--ignore-scripts", "--include=dev", "--loglevel=error"], {
    cwd: folder,
    shell: process.platform === "win32",
  });
  writeFileSync(stamp, digest);
}
