import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { root } from "../../support/child.js";

/** A copy of the built package for one test, which finds only these packages: folders by name. */
export function copyWith(packages) {
  const folder = mkdtempSync(join(tmpdir(), "colonnade-colyseus-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const path of ["package.json", "index.js", "index.d.ts", "dist", "binding"])
    cpSync(join(root, path), join(folder, path), { recursive: true });
  mkdirSync(join(folder, "node_modules"));
  for (const [name, path] of Object.entries(packages))
    symlinkSync(path, join(folder, "node_modules", name), "junction");
  return folder;
}
