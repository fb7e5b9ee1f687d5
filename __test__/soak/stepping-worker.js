import { parentPort } from "node:worker_threads";
import { movingWorld } from "./body.js";

const world = movingWorld(500_000);
world.step();
parentPort.postMessage("stepping");
for (;;) world.step();
