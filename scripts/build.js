// Builds the addon and its WebAssembly into binding/ and the TypeScript into dist/.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildWasm } from "./build-wasm.js";
import { installDependencies, root, run, rustTarget } from "./run.js";

const napi = join(root, "node_modules/@napi-rs/cli/dist/cli.js");
const tsc = join(root, "node_modules/typescript/bin/tsc");

// `prepare` runs inside an npm install, whose node_modules must not be replaced under it.
const installing = process.env.npm_lifecycle_event === "prepare" && existsSync(napi);
if (!installing) installDependencies(root);

// Standard output belongs to the caller: `npm pack --json` parses it.
const toStderr = { stdio: ["ignore", 2, 2] };
const output = ["--output-dir", "binding", "--js", "index.cjs", "--dts", "index.d.cts"];
const build = ["build", "--platform", "--release", "--target", rustTarget(), ...output];
run(process.execPath, [napi, ...build], toStderr);
buildWasm(toStderr);

rmSync(join(root, "dist"), { recursive: true, force: true });
run(process.execPath, [tsc], toStderr);
