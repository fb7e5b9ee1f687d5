// The core's classes and functions, from whichever host has loaded it.
import type * as Binding from "../../binding/index.cjs";
import { EcsError, type EcsErrorCode, isEcsError } from "../schema/errors/index.js";
import { chosen } from "./engine.js";
import { loadEngine } from "./native.js";
import { builtIn } from "./platform.js";

export type NativeStore = Binding.Store;
export type NativeExecutor = Binding.Executor;
export type NativeReplicator = Binding.Replicator;
export type NativeKernel = Binding.Kernel;
export type NativeBatch = Binding.Batch;
export type BatchEntry = Binding.BatchEntry;
export type KernelDescription = Binding.KernelDescription;
export type Contents = Binding.Contents;
export type SavedDefinition = Binding.SavedDefinition;

/** That of package.json and Cargo.toml. Reading the first would fail in a bundle. */
const VERSION = "0.1.0";

/** Both sides read the same memory, so another version could not even be used carefully. */
function ofThisVersion(binding: typeof Binding): typeof Binding {
  const found = binding.version();
  if (found === VERSION) return binding;
  const remedy = "delete node_modules and the lock file's colonnade entries, and run `npm install`";
  const message = `Colonnade ${VERSION} found the native addon of ${found}: ${remedy}`;
  throw new EcsError("ADDON_MISMATCH", message);
}

/** Makes an `EcsError` of what a native call threw. Whatever has no code is a caught panic. */
function translate(thrown: unknown): EcsError {
  if (isEcsError(thrown)) return thrown;
  const text = String((thrown as Error).message);
  // No regular expression: V8 aborts if it must compile one at the end of the stack.
  const end = text.startsWith("[") ? text.indexOf("] ") : -1;
  if (end > 0) return new EcsError(text.slice(1, end) as EcsErrorCode, text.slice(end + 2));
  const message = `Colonnade failed inside, and this world may be damaged: ${text}`;
  return new EcsError("INTERNAL", message, { cause: thrown });
}

type Native = (...parameters: unknown[]) => unknown;

/** No native call has more parameters, and a list of them would be allocated in every tick. */
function translating(native: Native): Native {
  return function (this: unknown, a, b, c, d, e, f) {
    try {
      const result = native.call(this, a, b, c, d, e, f);
      return typeof result === "function" ? translating(result as Native) : result;
    } catch (thrown) {
      throw translate(thrown);
    }
  };
}

function translatingClass(Class: new () => object): unknown {
  const members = Object.entries(Object.getOwnPropertyDescriptors(Class.prototype));
  for (const [key, { get, value }] of members) {
    const member = get ? { get: translating(get) } : { value: translating(value) };
    if (key !== "constructor") Object.defineProperty(Class.prototype, key, member);
  }
  const construct = translating((given) => Reflect.construct(Class, given as []));
  return new Proxy(Class, { construct: (_, given) => construct(given) as object });
}

export const engine = chosen.engine ?? loadEngine();
/** Whether worlds run in the native addon or in WebAssembly. Their results are the same. */
export const host: "native" | "wasm" = engine.host;

export function needsAddon(what: string, remedy: string): void {
  if (host === "wasm")
    throw new EcsError("UNSUPPORTED_RUNTIME", `${what} needs the native addon: ${remedy}`);
}

const exported = Object.entries(ofThisVersion(engine.binding)).map(([name, it]) => {
  if (typeof it !== "function") return [name, it];
  return [name, /^[A-Z]/.test(name) ? translatingClass(it as never) : translating(it as Native)];
});

/** The engine's core. Each of its functions, classes and methods throws only `EcsError`s. */
export const addon = Object.fromEntries(exported) as typeof Binding;
if (host === "native") addon.attachRuntime(!builtIn("node:worker_threads").isMainThread);
export const layout = addon.layout();
