// Runs the flock of boids.js and reports on it or, with `--port`, serves a page that runs it too.
import { readOptions } from "../shared/options.js";
import { report } from "./report.js";
import { servePage } from "./serve.js";

const serves = process.argv.some((it) => it.startsWith("--port"));
const defaults = { boids: serves ? 3000 : 50_000, ticks: 600, port: 3000 };
const { boids, ticks, port } = readOptions("npm run boids", defaults, { port: [0, 65_535] });

if (serves) console.log(`The flock is at ${(await servePage(boids, port)).url}`);
else report(boids, ticks);
