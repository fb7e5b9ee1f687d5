// What `npm run valgrind` runs under memcheck. It needs no test runner, and prints a digest of its
// worlds' hashes that is the same on every platform.
import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { runGame } from "./games.js";
import { runTails } from "./tails.js";

const QUICK = { mostRows: 33, games: [{ seed: 0, ticks: 5, crowd: 300 }] };
const WHOLE = {
  mostRows: 72,
  games: [
    ...[0, 2, 3].map((seed) => ({ seed, ticks: 24, crowd: 0 })),
    // From 4,096 rows on, a kernel that searches takes them in the grid's order.
    { seed: 0, ticks: 4, crowd: 4500 },
  ],
};

const { mostRows, games } = process.argv.includes("--quick") ? QUICK : WHOLE;
const hashes = [...runTails(mostRows), ...games.map(runGame)];
console.log(createHash("sha256").update(hashes.join()).digest("hex"));

// Finalizers free the buffers, when the event loop turns.
for (let turn = 0; turn < 3; turn++) {
  globalThis.gc?.();
  await setImmediate();
}
