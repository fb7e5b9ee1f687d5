import { parentPort, workerData } from "node:worker_threads";
import { connectCommands } from "colonnade";

parentPort.postMessage(await connectCommands(workerData).spawn().done);
