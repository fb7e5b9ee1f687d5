// Runs clippy on the code that only WebAssembly has.
import { run } from "./run.js";
import { REMEDY, WASM_TARGET, wasmEnvironment } from "./wasm-toolchain.js";

const env = wasmEnvironment();
if (env === undefined) throw new Error(`To lint it, ${REMEDY}`);
run("cargo", ["clippy", "--profile", "wasm", "--target", WASM_TARGET, "--", "-D", "warnings"], {
  env,
});
