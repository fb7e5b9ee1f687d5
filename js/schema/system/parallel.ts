// The checked form of a system's `parallel`.

import type { ParallelBody } from "../api/backend.js";
import { checkInteger, checkOptions, EcsError, expected } from "../errors/index.js";
import type { Used } from "./uses.js";

const DEFAULT_MIN_ROWS = 16_384;

/** A module's `file:` URL or absolute path, or undefined if it is given in any other way. */
export function placeOf(module: unknown): string | undefined {
  const text = (module as URL | undefined)?.href ?? module;
  return typeof text === "string" && /^(file:|([a-z]:)?[/\\])/i.test(text) ? text : undefined;
}

function canCross(used: Used, isWasm: boolean): boolean {
  if (used.kind === "data") return !isWasm && used.templates.length === 0;
  if (used.kind !== "singleton") return used.kind === "number" || used.kind === "boolean";
  const areNumbers = used.info.fields.every(({ codec }) => codec.isSingle && codec.kind !== "enum");
  return !used.writable && (areNumbers || !isWasm);
}

export function parallelBodyOf(
  options: unknown,
  uses: readonly [string, Used][],
  owner: string,
): Required<ParallelBody> {
  checkOptions(options, `parallel in ${owner}`, ["module", "export", "minRows"]);
  const isWasm = {}.toString.call(options.module) === "[object WebAssembly.Module]";
  const module = isWasm ? (options.module as object) : placeOf(options.module);
  // Deno would import such a file, and its function would be given columns for addresses.
  const isUncompiled =
    typeof module === "string" ? module.endsWith(".wasm") : ArrayBuffer.isView(options.module);
  if (isUncompiled) {
    const message = `parallel.module in ${owner} takes WebAssembly only when compiled: give new WebAssembly.Module(bytes)`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  if (module === undefined) {
    const rule = `parallel.module in ${owner} must be a file's URL, as in new URL("./rows.js", import.meta.url), an absolute path or a WebAssembly.Module`;
    throw expected(rule, options.module, "INVALID_DEFINITION");
  }
  if (typeof options.export !== "string") {
    const rule = `parallel.export in ${owner} must be the name of a function`;
    throw expected(rule, options.export, "INVALID_DEFINITION");
  }
  for (const [key, used] of uses) {
    if (canCross(used, isWasm)) continue;
    const kinds = isWasm
      ? "numbers, booleans and read-only singletons of those"
      : "numbers, booleans, plain data and read-only singletons";
    const message = `uses.${key} of ${owner} cannot reach another thread: this body takes only ${kinds}`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  const [given, what] = [options.minRows ?? DEFAULT_MIN_ROWS, `parallel.minRows in ${owner}`];
  const minRows = checkInteger(given, what, 0, Number.MAX_SAFE_INTEGER, "INVALID_DEFINITION");
  return Object.freeze({ module, export: options.export, minRows });
}
