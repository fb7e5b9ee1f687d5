// `npm run soak`, or `npm run soak -- worlds tables`.
import { NAMES, runCapped } from "./capped.js";

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : NAMES) console.log(`${name}: ${runCapped(name, 1)}`);
