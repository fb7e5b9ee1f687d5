// Loads the engine on Node and Deno.
import { EcsError } from "../schema/errors/index.js";
import type { Engine } from "./engine.js";
import { builtIn, variable } from "./platform.js";
import type * as Wasm from "./wasm/index.js";

const load = (path: string) => builtIn("node:module").createRequire(import.meta.url)(path);

function loadAddon(): Engine["binding"] {
  try {
    return load("../../binding/index.cjs");
  } catch (cause) {
    const message = [
      `Colonnade's native addon for ${process.platform}-${process.arch} is missing or did not load.`,
      "It comes as an optional dependency: run `npm install` on this platform, without `--omit=optional`.",
      "Where there is no binary, set COLONNADE_HOST=wasm, or install from the git repository, which needs Rust 1.94 or later.",
      "In a clone, run `npm run build`.",
      "Deno needs a node_modules folder and --allow-ffi --allow-env --allow-read.",
      "A bundler must leave `colonnade` external.",
    ];
    throw new EcsError("ADDON_MISSING", message.join(" "), { cause });
  }
}

function nativeEngine(): Engine {
  const [binding, { Buffer }] = [loadAddon(), builtIn("node:buffer")];
  return {
    host: "native",
    binding,
    arrayIn: (region, Kind, start, length) => new Kind(region as ArrayBuffer, start, length),
    lend() {},
    release() {},
    exchangeArray: (Kind, length) => new Kind(length),
    canAllocate: (bytes) => binding.canAllocate(bytes),
    areSameBytes: (a, b) => Buffer.compare(a, b) === 0,
  };
}

export function loadEngine(): Engine {
  if (globalThis.process?.getBuiltinModule === undefined) {
    const remedy =
      'resolve the "browser" export condition, or import colonnade/dist/browser/index.js';
    throw new EcsError(
      "UNSUPPORTED_RUNTIME",
      `this is Colonnade's entry for Node and Deno: ${remedy}`,
    );
  }
  // Electron forbids the addon's external buffers.
  const host = variable("COLONNADE_HOST") || (process.versions.electron ? "wasm" : "native");
  if (host === "native") return nativeEngine();
  if (host === "wasm") return (load("./wasm/index.js") as typeof Wasm).wasmEngine();
  const message = `COLONNADE_HOST must be "native" or "wasm", but is ${JSON.stringify(host)}`;
  throw new EcsError("INVALID_ARGUMENT", message);
}
