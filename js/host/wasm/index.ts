// Starts the core as WebAssembly, at once and from bytes that any bundler carries along as JavaScript.
import { EcsError } from "../../schema/errors/index.js";
import { generate } from "../../schema/generate.js";
import type { Engine } from "../engine.js";
import { Calls } from "./calls.js";
import { Instance } from "./instance.js";
import { objectImports } from "./napi-objects.js";
import { type Imports, OK, valueImports } from "./napi-values.js";
import { pages, payload } from "./payload.js";
import { lend, Range } from "./range.js";

function compile(): WebAssembly.Module {
  const bytes = payload();
  try {
    // Accessors and loops are generated, and a policy that allows only WebAssembly would fail later.
    generate({}, "");
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const remedy = globalThis.WebAssembly?.validate(bytes)
      ? "allow 'unsafe-eval' under script-src in the page's content security policy"
      : "it needs WebAssembly with SIMD and shared memory";
    throw new EcsError("UNSUPPORTED_RUNTIME", `Colonnade cannot run here: ${remedy}`, { cause });
  }
}

function areSameBytes(a: Uint8Array, b: Uint8Array): boolean {
  const [left, right] = [a, b].map((it) => new DataView(it.buffer, it.byteOffset, it.length));
  let at = 0;
  while (at + 4 <= a.length && left.getInt32(at, true) === right.getInt32(at, true)) at += 4;
  while (at < a.length && a[at] === b[at]) at++;
  return at === a.length;
}

export function wasmEngine(): Engine {
  const module = compile();
  const instance = new Instance(pages);
  const [calls, { heap }] = [new Calls(instance), instance];
  // The rest of N-API is for threads, and for a runtime that ends before its process.
  const idle = WebAssembly.Module.imports(module).map(({ name }) => [name, () => OK]);
  const napi: Imports = Object.fromEntries(idle);
  Object.assign(napi, valueImports(calls, heap), objectImports(calls, heap));
  instance.start(module, napi, (address) => calls.willWrite(address));
  const binding = {} as Engine["binding"];
  calls.run(instance.exports.napi_register_wasm_v1, calls.add(binding));
  return {
    host: "wasm",
    binding,
    arrayIn: (region, Kind, start, length) => (region as Range).array(Kind, start, length),
    lend,
    release: (region) => (region as Range).release(),
    exchangeArray(Kind, length) {
      const bytes = length * Kind.BYTES_PER_ELEMENT;
      const address = instance.allocate(bytes);
      const range = new Range(heap, address, bytes, calls.freeing(address, bytes));
      heap.bytes(address, bytes).fill(0);
      return range.array(Kind, 0, length);
    },
    canAllocate: () => true,
    areSameBytes,
  };
}
