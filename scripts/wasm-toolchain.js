// Finds or fetches a Rust toolchain that can build for WebAssembly.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./run.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
export const REMEDY = `install Rust's ${WASM_TARGET} target, as with \`rustup target add ${WASM_TARGET}\`, and build again`;

const CONDA_PACKAGES = ["rust=1.96.0", `rust-std-${WASM_TARGET}`];
const FETCH_MILLISECONDS = 600_000;
const fetched = join(root, "target", "toolchain");

function hasTarget(env) {
  const args = ["--print", "target-libdir", "--target", WASM_TARGET];
  const { stdout, status } = spawnSync("rustc", args, { env, encoding: "utf8" });
  return status === 0 && existsSync(stdout.trim());
}

const attempt = (program, args) =>
  spawnSync(program, args, { stdio: ["ignore", 2, 2], timeout: FETCH_MILLISECONDS });

/** The environment in which `cargo` has the target. Nothing if there is no way to get it. */
export function wasmEnvironment() {
  const own = process.env;
  const conda = { ...own, PATH: [join(fetched, "bin"), own.PATH].join(delimiter) };
  const found = () => [own, conda].find(hasTarget);
  if (!found()) attempt("rustup", ["target", "add", WASM_TARGET]);
  if (!found())
    attempt("micromamba", ["create", "-qy", "-p", fetched, "-c", "conda-forge", ...CONDA_PACKAGES]);
  return found();
}
