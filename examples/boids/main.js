// Runs the flock of boids.js, and shows order growing out of a random start.
import { readOptions } from "../shared/options.js";
import { summarize } from "../shared/times.js";
import { createFlock, survey } from "./boids.js";

const REPORTS = 6;

const { boids, ticks } = readOptions("npm run boids", { boids: 50_000, ticks: 600 });
const world = createFlock(boids, { checks: false });
const count = (number) => number.toLocaleString("en");
const printRow = (...cells) => console.log(cells.map((cell) => cell.padStart(12)).join(""));

function report() {
  const { neighbours, alignment, touching } = survey(world);
  printRow(count(world.tick), neighbours.toFixed(1), alignment.toFixed(2), count(touching));
}

console.log(`Boids: ${count(boids)} among ${count(world.entityCount - boids)} rocks\n`);
printRow("tick", "neighbours", "alignment", "touching");
const times = new Float64Array(ticks);
for (let tick = 1; tick <= ticks; tick++) {
  const start = performance.now();
  world.step();
  times[tick - 1] = performance.now() - start;
  if (tick === 1 || tick === ticks || tick % Math.ceil(ticks / REPORTS) === 0) report();
}

const { median, p99 } = summarize(times);
console.log(`\nTick time: median ${median.toFixed(2)} ms, 99th percentile ${p99.toFixed(2)} ms`);
