// The core's bytes, which `scripts/build-wasm.js` has spelt with one or two characters each.
//
// Its bytes are a JavaScript string. A `.wasm` file would need each bundler's own way to find it,
// and a wait. Base64 would add a third under Brotli; one or two characters for each byte add 4%.
import core from "../../../binding/wasm.js";
import { EcsError } from "../../schema/errors/index.js";

const ASCII = 128;

export const { pages } = core;

export function payload(): Uint8Array<ArrayBuffer> {
  if (core.text === "") {
    const remedy = "install Rust's wasm32-unknown-unknown target, and build or install it again";
    throw new EcsError("ADDON_MISSING", `this Colonnade was built without WebAssembly: ${remedy}`);
  }
  const bytes = new Int16Array(ASCII * ASCII).fill(-1);
  for (const [byte, word] of core.words.entries())
    bytes[word.charCodeAt(0) + ASCII * (word.charCodeAt(1) || 0)] = byte;
  // It is decoded in place.
  const codes = new TextEncoder().encode(core.text);
  let length = 0;
  for (let at = 0; at < codes.length; ) {
    const first = codes[at++];
    codes[length++] = bytes[first] >= 0 ? bytes[first] : bytes[first + ASCII * codes[at++]];
  }
  return codes.subarray(0, length);
}
