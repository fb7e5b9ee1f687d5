// Builds the core as WebAssembly, into a JavaScript module that `js/host/wasm/payload.ts` reads.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./run.js";
import { REMEDY, WASM_TARGET, wasmEnvironment } from "./wasm-toolchain.js";

/** Printable ASCII that needs no escape in any kind of string, nor in a page. */
const ALPHABET = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at))
  .filter((it) => !"\"'`\\$<".includes(it))
  .join("");
const SINGLES = ALPHABET.length - 2;

/** The linker makes a shared memory only for a standard library with threads. Gives its first pages. */
function shareMemory(bytes) {
  const [HAS_MAXIMUM, SHARED] = [1, 2];
  const entry = Buffer.from(`\x03env\x06memory\x02${String.fromCharCode(HAS_MAXIMUM)}`, "latin1");
  const at = bytes.indexOf(entry) + entry.length;
  if (at < entry.length) throw new Error("the module imports no memory that has a maximum");
  bytes[at - 1] |= SHARED;
  return bytes[at] < 128 ? bytes[at] : (bytes[at] & 127) | (bytes[at + 1] << 7);
}

/** Base64 would hide the repeats from Brotli, which makes the download a third larger. */
function spell(bytes) {
  const counts = new Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const ranked = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const words = [];
  for (const [rank, byte] of ranked.entries()) {
    const [page, place] = [
      Math.floor((rank - SINGLES) / ALPHABET.length),
      (rank - SINGLES) % ALPHABET.length,
    ];
    words[byte] = rank < SINGLES ? ALPHABET[rank] : ALPHABET[SINGLES + page] + ALPHABET[place];
  }
  return { words, text: Array.from(bytes, (byte) => words[byte]).join("") };
}

function built(env, options) {
  run("cargo", ["build", "--profile", "wasm", "--target", WASM_TARGET], { ...options, env });
  const target = env.CARGO_TARGET_DIR ?? join(root, "target");
  const bytes = readFileSync(join(target, WASM_TARGET, "wasm", "colonnade.wasm"));
  return { pages: shareMemory(bytes), ...spell(bytes) };
}

export function buildWasm(options) {
  const env = wasmEnvironment();
  if (env === undefined)
    console.error(`Colonnade is built without WebAssembly. For browsers, ${REMEDY}.`);
  const core = env === undefined ? { pages: 0, words: [], text: "" } : built(env, options);
  writeFileSync(join(root, "binding/wasm.js"), `export default ${JSON.stringify(core)};\n`);
  const type = "{ pages: number; words: string[]; text: string }";
  writeFileSync(
    join(root, "binding/wasm.d.ts"),
    `declare const core: ${type};\nexport default core;\n`,
  );
}
