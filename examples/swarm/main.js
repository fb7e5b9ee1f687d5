// Runs the swarm of swarm.js twice, as kernels and as JavaScript, and compares the two runs.

import { readOptions } from "../shared/options.js";
import { summarize } from "../shared/times.js";
import { firstDifference } from "./compare.js";
import { progressLine } from "./progress.js";
import { components, createSwarm } from "./swarm.js";

const { agents, ticks } = readOptions("npm run swarm", { agents: 100_000, ticks: 600 });
const count = (number) => number.toLocaleString("en");
const milliseconds = (time) => `${time.toFixed(3)} ms`.padStart(11);

function simulate(body) {
  const world = createSwarm(agents, body, { checks: false });
  const progress = progressLine(body, ticks);
  const times = new Float64Array(ticks);
  for (let tick = 0; tick < ticks; tick++) {
    const start = performance.now();
    world.step();
    times[tick] = performance.now() - start;
    progress(tick + 1, () => `${count(world.entityCount - agents)} projectiles in flight`);
  }
  return { body, world, ...summarize(times) };
}

console.log(`Swarm: ${count(agents)} agents, ${count(ticks)} ticks\n`);
const kernel = simulate("kernel");
const each = simulate("each");

console.log("\nTick time     median   99th percentile");
for (const { body, median, p99 } of [kernel, each]) {
  console.log(`${body.padEnd(9)}${milliseconds(median)}       ${milliseconds(p99)}`);
}
console.log(`\nSpeed-up with kernels: ${(each.median / kernel.median).toFixed(1)}×`);

const difference = firstDifference(kernel.world, each.world, components);
if (difference) {
  console.error(`The two runs differ in ${difference}.`);
  process.exitCode = 1;
} else {
  console.log(`Both runs ended bit for bit alike: ${count(kernel.world.entityCount)} entities.`);
}
