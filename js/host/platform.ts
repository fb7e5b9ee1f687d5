// What the engine asks of Node and Deno, beside the addon.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

export function isProduction(): boolean {
  try {
    return process.env.NODE_ENV === "production";
  } catch {
    // Deno throws if it may read only other variables.
    return false;
  }
}

/** For a `file:` URL or an absolute path. */
export const fileUrlOf = (place: string): string =>
  place.startsWith("file:") ? place : pathToFileURL(place).href;

export const isFile = (url: string): boolean => existsSync(new URL(url));

/** With `require`, for callers that cannot wait. */
export const loadModule = (url: string): Record<string, unknown> | undefined =>
  createRequire(url)(fileURLToPath(url));
