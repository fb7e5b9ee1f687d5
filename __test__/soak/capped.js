import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { isNative } from "../support/hosts.js";
import { SCENARIOS } from "./scenarios.js";

const CAP_KIB = 3 * 2 ** 20;
const TIMEOUT = 30 * 60_000;

/**
 * By default V8 and glibc keep freed memory and give it back when they please, which would lift a
 * squeeze in the middle of a call. The other scenarios measure the defaults.
 */
const FREE_AT_ONCE = { flags: ["--single-threaded-gc"], env: { MALLOC_TRIM_THRESHOLD_: "131072" } };

const isRefusal = (name) => name.startsWith("refused");

/** Only Linux counts mapped memory against the cap. */
export const NAMES = Object.keys(SCENARIOS)
  .filter((name) => process.platform === "linux" || !isRefusal(name))
  .filter((name) => isNative || !["spoilt columns", "refused threads"].includes(name));

/** Runs a scenario in a process of its own, and returns its figures. */
export function runCapped(name, scale) {
  const script = fileURLToPath(new URL("one.js", import.meta.url));
  const { flags = [], env } = isRefusal(name) ? FREE_AT_ONCE : {};
  const cap =
    !isNative && isRefusal(name) ? [`--wasm-max-mem-pages=${scale < 1 ? 8192 : 40_000}`] : [];
  const node = [process.execPath, "--expose-gc", ...cap, ...flags, script, name, `${scale}`];
  const [program, ...args] =
    process.platform === "linux"
      ? ["sh", "-c", `ulimit -d ${CAP_KIB} && exec "$@"`, "sh", ...node]
      : node;
  return execFileSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, NODE_ENV: "production", ...env },
    stdio: "pipe",
    timeout: TIMEOUT,
    maxBuffer: 2 ** 28,
  }).trim();
}
