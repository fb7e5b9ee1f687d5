// The only module that loads the addon.
import { createRequire } from "node:module";
import { isMainThread } from "node:worker_threads";
import type * as Binding from "../../binding/index.cjs";
import { EcsError, type EcsErrorCode, isEcsError } from "../schema/errors.js";

export type NativeStore = Binding.Store;
export type NativeExecutor = Binding.Executor;
export type NativeReplicator = Binding.Replicator;
export type NativeKernel = Binding.Kernel;
export type Contents = Binding.Contents;
export type SavedDefinition = Binding.SavedDefinition;

/** That of package.json and Cargo.toml. Reading the first would fail in a bundle. */
const VERSION = "0.1.0";

function load(): typeof Binding {
  try {
    return createRequire(import.meta.url)("../../binding/index.cjs");
  } catch (cause) {
    const message = [
      `Colonnade's native addon for ${process.platform}-${process.arch} is missing or did not load.`,
      "It comes as an optional dependency: run `npm install` on this platform, without `--omit=optional`.",
      "Where there is no binary, install from the git repository, which needs Rust 1.94 or later.",
      "In a clone, run `npm run build`.",
      "Deno needs a node_modules folder and --allow-ffi --allow-env --allow-read.",
      "A bundler must leave `colonnade` external.",
    ];
    throw new EcsError("ADDON_MISSING", message.join(" "), { cause });
  }
}

/** Both sides read the same memory, so another version could not even be used carefully. */
function ofThisVersion(binding: typeof Binding): typeof Binding {
  const found = binding.version();
  if (found === VERSION) return binding;
  const remedy = "delete node_modules and the lock file's colonnade entries, and run `npm install`";
  throw new EcsError(
    "ADDON_MISMATCH",
    `Colonnade ${VERSION} found the native addon of ${found}: ${remedy}`,
  );
}

export const addon = ofThisVersion(load());
addon.attachRuntime(!isMainThread);
export const layout = addon.layout();

/** Makes an `EcsError` of what a native call threw. Whatever has no code is a caught panic. */
export function translate(thrown: unknown): EcsError {
  if (isEcsError(thrown)) return thrown;
  const text = String((thrown as Error).message);
  const coded = /^\[([A-Z_]+)\] (.*)$/s.exec(text);
  if (coded) return new EcsError(coded[1] as EcsErrorCode, coded[2]);
  const message = `Colonnade failed inside, and this world may be damaged: ${text}`;
  return new EcsError("INTERNAL", message, { cause: thrown });
}

export function natively<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw translate(thrown);
  }
}
