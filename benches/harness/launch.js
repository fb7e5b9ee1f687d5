// The command lines that start an entrant's process.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "../../scripts/run.js";

export const benches = join(root, "benches");

const QUICK_DIVISOR = 50;

function once(make) {
  let value;
  return () => {
    value ??= make();
    return value;
  };
}

/** Deno itself: ending its npm launcher on a time-out would leave it running. */
export const denoPath = once(() => {
  const launcher = join(benches, "node_modules/deno/bin.cjs");
  const args = [launcher, "eval", "--no-config", "console.log(Deno.execPath())"];
  return execFileSync(process.execPath, args, { encoding: "utf8" }).trim();
});

const rustLoopsPath = once(() => {
  const folder = join(root, "target", "benches");
  const program = join(folder, process.platform === "win32" ? "loops.exe" : "loops");
  const flags = ["--edition", "2024", "-O", "-C", "target-cpu=native"];
  mkdirSync(folder, { recursive: true });
  run("rustc", [...flags, join(benches, "libraries/loops.rs"), "-o", program]);
  return program;
});

export function sizeOf(workload, entrant, { quick }) {
  const size = entrant.size ?? workload.size;
  return quick ? Math.ceil(size / QUICK_DIVISOR) : size;
}

export function commandFor(workload, entrant, settings) {
  const { library, options = {} } = entrant;
  const size = sizeOf(workload, entrant, settings);
  if (library === "rust") return [rustLoopsPath(), options.loop, options.precision, String(size)];

  const isInPage = settings.runtime === "chromium";
  const job = JSON.stringify({ workload: workload.name, library, size, options, isInPage });
  const script = [join(benches, "harness/entrant-process.js"), job];
  const v8Flags = ["--expose-gc", ...(workload.v8Flags ?? [])];
  if (settings.runtime !== "deno") return [process.execPath, ...v8Flags, ...script];

  const permissions = ["--allow-ffi", "--allow-env", "--allow-read", "--allow-sys"];
  return [denoPath(), "run", "--no-lock", ...permissions, `--v8-flags=${v8Flags}`, ...script];
}
