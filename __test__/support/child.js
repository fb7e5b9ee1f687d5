import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Vitest cannot end a test that waits for a process. */
const TIME_LIMIT = 180_000;

/** Runs a module in a process of its own, inside the package, and returns what it printed. */
export function runModule(source, flags = []) {
  return execFileSync(process.execPath, [...flags, "--input-type=module"], {
    cwd: root,
    input: source,
    encoding: "utf8",
    stdio: "pipe",
    timeout: TIME_LIMIT,
  }).trim();
}

/** As `runModule`, under Deno. */
export function runOnDeno(source, flags = []) {
  const deno = [join(root, "node_modules/deno/bin.cjs"), "run", "--no-lock", "--ext=js"];
  const permissions = ["--allow-ffi", "--allow-env", "--allow-read"];
  return execFileSync(process.execPath, [...deno, ...permissions, ...flags, "-"], {
    cwd: root,
    env: { ...process.env, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" },
    input: source,
    encoding: "utf8",
    stdio: "pipe",
    timeout: TIME_LIMIT,
  }).trim();
}
