import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { SCENARIOS } from "./scenarios.js";

const CAP_KIB = 3 * 2 ** 20;
const TIMEOUT = 30 * 60_000;

/** Only Linux counts mapped memory against the cap. */
export const NAMES = Object.keys(SCENARIOS).filter(
  (name) => process.platform === "linux" || !name.startsWith("refused"),
);

/** Runs a scenario in a process of its own, and returns its figures. */
export function runCapped(name, scale) {
  const script = fileURLToPath(new URL("one.js", import.meta.url));
  const node = [process.execPath, "--expose-gc", script, name, `${scale}`];
  const [program, ...args] =
    process.platform === "linux"
      ? ["sh", "-c", `ulimit -d ${CAP_KIB} && exec "$@"`, "sh", ...node]
      : node;
  return execFileSync(program, args, {
    encoding: "utf8",
    stdio: "pipe",
    timeout: TIMEOUT,
    maxBuffer: 2 ** 28,
  }).trim();
}
