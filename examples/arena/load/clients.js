// The clients of a load run. Each has a real socket, applies every packet and sends real inputs.
import { once } from "node:events";
import { World } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { WebSocket } from "ws";
import { Kill, NET, Shot } from "../shared/definitions.js";
import { TICK_RATE } from "../shared/rules.js";
import { autopilot } from "./autopilot.js";

/** All of them share one thread, so they predict nothing, and think as seldom as people do. */
const PACKETS_PER_PLAN = 6;
const UNPREDICTED = { ...NET, predict: [] };

const [url, count] = process.argv.slice(2);
const totals = { packets: 0, shots: 0, kills: 0 };
const replicas = [];
let isOver = false;

async function play(number) {
  const socket = new WebSocket(`${url}/play?name=Client+${number + 1}`);
  const world = new World({ tickRate: TICK_RATE });
  const game = new Prediction(world, UNPREDICTED, { send: (bytes) => socket.send(bytes) });
  const [shots, kills] = [game.reader(Shot), game.reader(Kill)];
  let [heard, lastFrame] = [0, performance.now()];
  let plan;
  replicas.push(game.replica);
  socket.on("message", (bytes) => {
    game.apply(bytes);
    totals.packets++;
    if (heard++ % PACKETS_PER_PLAN === 0) plan = autopilot(game, number * 2.39);
    const now = performance.now();
    game.update((now - lastFrame) / 1000, plan);
    [lastFrame, plan.launches] = [now, false];
    shots.each(({ shooter }) => {
      if (shooter === game.entity) totals.shots++;
    });
    kills.each(({ killer }) => {
      if (killer === game.entity) totals.kills++;
    });
  });
  socket.on("close", (code, reason) => {
    if (!isOver) throw new Error(`Client ${number + 1} was disconnected: ${code} ${reason}`);
  });
  await once(socket, "message");
}

process.on("disconnect", () => process.exit());
await Promise.all(Array.from({ length: Number(count) }, (_, number) => play(number)));
process.send("ready");
await once(process, "message");
isOver = true;
const oldestTick = Math.min(...replicas.map(({ tick }) => tick));
process.send({ ...totals, oldestTick }, () => process.exit());
