// What the engine asks of Node and Deno, beside the addon.
import { EcsError } from "../schema/errors/index.js";

interface BuiltIns {
  "node:buffer": typeof import("node:buffer");
  "node:fs": typeof import("node:fs");
  "node:module": typeof import("node:module");
  "node:url": typeof import("node:url");
  "node:worker_threads": typeof import("node:worker_threads");
}

/** They are not imported, since a bundler for browsers sees this file. */
export function builtIn<Name extends keyof BuiltIns>(name: Name): BuiltIns[Name] {
  const found = globalThis.process?.getBuiltinModule?.(name as string);
  if (found !== undefined) return found as BuiltIns[Name];
  throw new EcsError("UNSUPPORTED_RUNTIME", `this needs ${name}, which a browser lacks`);
}

export function variable(name: string): string | undefined {
  try {
    return process.env[name];
  } catch {
    // Deno throws if it may read only other variables.
    return undefined;
  }
}

export function isProduction(): boolean {
  try {
    // Spelt out, for bundlers to replace.
    return process.env.NODE_ENV === "production";
  } catch {
    return false;
  }
}

/** For a `file:` URL or an absolute path. */
export const fileUrlOf = (place: string): string =>
  place.startsWith("file:") ? place : builtIn("node:url").pathToFileURL(place).href;

export const isFile = (url: string): boolean => builtIn("node:fs").existsSync(new URL(url));

/** With `require`, for callers that cannot wait. */
export const loadModule = (url: string): Record<string, unknown> | undefined =>
  builtIn("node:module").createRequire(url)(builtIn("node:url").fileURLToPath(url));
