// The first worker's body ends its thread while the second worker is still loading this module.
import { getEnvironmentData, setEnvironmentData, workerData } from "node:worker_threads";

const KEY = "stage of the slow load";
const [BEGUN, ENDED] = [1, 2];
const stage = new Int32Array(getEnvironmentData(KEY) ?? new SharedArrayBuffer(4));
setEnvironmentData(KEY, stage.buffer);

if (workerData?.index === 1) {
  Atomics.store(stage, 0, BEGUN);
  Atomics.notify(stage, 0);
  Atomics.wait(stage, 0, BEGUN, 300);
  Atomics.store(stage, 0, ENDED);
}

export const hasLoaded = () => Atomics.load(stage, 0) === ENDED;

export function exitMeanwhile() {
  Atomics.wait(stage, 0, 0);
  process.exit();
}
