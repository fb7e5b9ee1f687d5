// How closely `world.start()` keeps time. It runs in real time, so it is no part of `npm run bench`.
import { readOptions } from "../examples/shared/options.js";
import { system, World } from "../index.js";
import { describeEnvironment } from "./harness/environment.js";
import { formatEnvironment } from "./harness/report.js";
import { quantile } from "./harness/score.js";

const { seconds, rate } = readOptions("npm run bench:ticks", { seconds: 60, rate: 60 });
const world = new World({ tickRate: rate, checks: false });
/** In milliseconds, after the moment at which the tick was due. */
const delays = [];
let origin;

function noteDelay() {
  const due = origin + ((delays.length + 1) / rate + world.droppedTime) * 1000;
  if (delays.push(performance.now() - due) !== seconds * rate) return;
  world.stop();
  report();
}

function report() {
  const median = (samples) => quantile(samples, 0.5);
  const figures = {
    "Least delay": quantile(delays, 0),
    "Median delay": median(delays),
    "99th percentile": quantile(delays, 0.99),
    "Greatest delay": quantile(delays, 1),
    "Drift, first second to last": median(delays.slice(-rate)) - median(delays.slice(0, rate)),
    "Dropped time": world.droppedTime * 1000,
  };
  console.log(`The starts of ${delays.length} ticks at ${rate} Hz, against when they were due.\n`);
  for (const [name, value] of Object.entries(figures)) {
    console.log(`${name.padEnd(28)}${value.toFixed(2).padStart(8)} ms`);
  }
}

console.log(formatEnvironment(describeEnvironment({ runtime: "node", libraries: ["colonnade"] })));
world.addSystems(system({ name: "note the delay", run: noteDelay }));
origin = performance.now();
world.start();
