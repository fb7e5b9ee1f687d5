import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "./child.js";

/** From the repository's root. */
export const MANUAL = readdirSync(join(root, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name.replaceAll("\\", "/")}`);

export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "examples/arena/README.md",
  ...MANUAL,
];
