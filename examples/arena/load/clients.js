// The clients of a load run. Each has a real socket, and applies every packet to a real replica.
import { once } from "node:events";
import { Replica } from "colonnade/client";
import { WebSocket } from "ws";
import { Gun, Kill, REPLICATED, Shot } from "../shared/definitions.js";
import { encodeInput } from "../shared/protocol.js";
import { autopilot } from "./autopilot.js";

/** All of them share one thread, so they think as seldom as people do. */
const PACKETS_PER_PLAN = 6;

const [url, count] = process.argv.slice(2);
const totals = { packets: 0, shots: 0, kills: 0 };
const replicas = [];
let isOver = false;

async function play(number) {
  const replica = new Replica(REPLICATED, { historyTicks: 0 });
  const [shots, kills] = [replica.reader(Shot), replica.reader(Kill)];
  const socket = new WebSocket(`${url}/play?name=Client+${number + 1}`);
  let heard = 0;
  let ship;
  let plan;
  replicas.push(replica);
  socket.on("message", (bytes) => {
    replica.apply(bytes);
    ship ??= replica.query(Gun).first;
    totals.packets++;
    shots.each(({ shooter }) => {
      if (shooter === ship) totals.shots++;
    });
    kills.each(({ killer }) => {
      if (killer === ship) totals.kills++;
    });
    if (heard++ % PACKETS_PER_PLAN === 0) plan = autopilot(replica, number * 2.39);
    socket.send(encodeInput(plan));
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
