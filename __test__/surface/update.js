// Rewrites surface.txt from the built declarations.
import { writeFileSync } from "node:fs";
import { LISTING, surface } from "./surface.js";

writeFileSync(LISTING, `${surface().join("\n")}\n`);
