// The clients of a load run. Each has a real socket, and applies every packet to a real replica.
import { once } from "node:events";
import { Replica } from "colonnade/client";
import { WebSocket } from "ws";
import { DEFINITIONS, Gun, Kill, Shot } from "../shared/definitions.js";
import { encodeInput } from "../shared/protocol.js";
import { autopilot } from "./autopilot.js";

const [url, count] = process.argv.slice(2);
const totals = { packets: 0, shots: 0, kills: 0 };
let isOver = false;

async function play(number) {
  const replica = new Replica(DEFINITIONS, { historyTicks: 0 });
  const [shots, kills] = [replica.reader(Shot), replica.reader(Kill)];
  const socket = new WebSocket(`${url}/play?name=Client+${number + 1}`);
  socket.on("message", (bytes) => {
    replica.apply(bytes);
    const ship = replica.query(Gun).first;
    totals.packets++;
    shots.each(({ shooter }) => {
      if (shooter === ship) totals.shots++;
    });
    kills.each(({ killer }) => {
      if (killer === ship) totals.kills++;
    });
    socket.send(encodeInput(autopilot(replica, number * 2.39)));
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
process.send(totals, () => process.exit());
