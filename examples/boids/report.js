// Shows order growing out of a random start.
import { summarize } from "../shared/times.js";
import { createFlock, survey } from "./boids.js";

const REPORTS = 6;

const count = (number) => number.toLocaleString("en");
const printRow = (...cells) => console.log(cells.map((cell) => cell.padStart(12)).join(""));

function printSurvey(world) {
  const { neighbours, alignment, touching } = survey(world);
  printRow(count(world.tick), neighbours.toFixed(1), alignment.toFixed(2), count(touching));
}

export function report(boids, ticks) {
  const world = createFlock(boids, { checks: false });
  console.log(`Boids: ${count(boids)} among ${count(world.entityCount - boids)} rocks\n`);
  printRow("tick", "neighbours", "alignment", "touching");
  const times = new Float64Array(ticks);
  for (let tick = 1; tick <= ticks; tick++) {
    const start = performance.now();
    world.step();
    times[tick - 1] = performance.now() - start;
    if (tick === 1 || tick === ticks || tick % Math.ceil(ticks / REPORTS) === 0) printSurvey(world);
  }

  const { median, p99 } = summarize(times);
  console.log(`\nTick time: median ${median.toFixed(2)} ms, 99th percentile ${p99.toFixed(2)} ms`);
}
