import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a module in a process of its own, inside the package, and returns what it printed. */
export function runModule(source, flags = []) {
  return execFileSync(process.execPath, [...flags, "--input-type=module"], {
    cwd: root,
    input: source,
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}
