// Plays the arena with many clients over loopback, and reports the server's tick times.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { readOptions } from "../../shared/options.js";
import { percentiles } from "../../shared/times.js";
import { Arena } from "../game/arena.js";
import { meter } from "../server/meter.js";
import { serve } from "../server/serve.js";
import { MAX_PLAYERS, TICK_RATE } from "../shared/rules.js";

const WARM_UP_MS = 1000;
/** For joining and leaving. */
const GRACE_MS = 60_000;

const { clients, seconds } = readOptions(
  "npm run arena:load",
  { clients: 200, seconds: 20 },
  { clients: [1, MAX_PLAYERS], seconds: [1, 600] },
);

const arena = new Arena({ bots: 0, expectedPlayers: clients, checks: false });
const figures = meter(arena);
const server = await serve(arena);

// A process of their own, so that their decoding is no part of the server's ticks.
const crowd = fork(new URL("clients.js", import.meta.url), [server.url, clients], {
  timeout: seconds * 1000 + GRACE_MS,
});
crowd.on("exit", (code) => {
  if (code === 0) return;
  console.error(code === null ? "The clients took too long." : "The clients failed.");
  process.exit(1);
});
await once(crowd, "message");
await sleep(WARM_UP_MS);
console.log(
  `Arena: ${arena.players.size} clients for ${seconds} s, at ${TICK_RATE} ticks a second\n`,
);

figures();
await sleep(seconds * 1000);
const measured = figures();
crowd.send("stop");
const [{ packets, shots, kills, oldestTick }] = await once(crowd, "message");
const behind = arena.world.tick - oldestTick;
await server.close();

const ranks = { median: 50, p90: 90, p99: 99, max: 100 };
const times = percentiles(measured.times, Object.values(ranks));
const cells = Object.keys(ranks).map((name, at) => `${name} ${times[at].toFixed(2)} ms`);
const rate = measured.bytes / measured.seconds / clients / 1000;
console.log(`Tick time    ${cells.join(", ")}
Ticks        ${measured.times.length}, and ${measured.droppedSeconds.toFixed(2)} s dropped
Each client  ${rate.toFixed(1)} kB/s
All clients  applied ${packets} packets, fired ${shots} shots, made ${kills} kills`);
if (behind > TICK_RATE) {
  console.log(`\nThe slowest client ended ${behind} ticks behind: this machine is short of CPU.`);
}
