// Bodies that write when they should not, and the means to know that they have.
import { setTimeout as sleep } from "node:timers/promises";
import { getEnvironmentData, setEnvironmentData, Worker } from "node:worker_threads";

/** Workers inherit it from the first thread that loads this module. */
const KEY = "stragglers' writes";
const writes = new Int32Array(getEnvironmentData(KEY) ?? new SharedArrayBuffer(4));
setEnvironmentData(KEY, writes.buffer);

export const writesSoFar = () => Atomics.load(writes, 0);

function write(column, value) {
  column.fill(value);
  Atomics.add(writes, 0, 1);
}

/** Goes on writing after its run is over, as no body should. */
export function keepWriting(health) {
  setInterval(() => write(health.now, -1));
}

/** Its timer takes over where the loop is cut off, as it is on Deno. */
export function writeForEver(health) {
  keepWriting(health);
  for (;;) write(health.now, -1);
}

/** Resolves once a write has both begun and ended since the call, with at most two writers. */
export async function nextWrite() {
  const before = writesSoFar();
  while (writesSoFar() - before < 3) await sleep(1);
}

/** Holds back a method of all workers, as if they were slow to obey. Gives the way to let it through. */
export function holdBack(method) {
  const [real, held] = [Worker.prototype[method], []];
  Worker.prototype[method] = function (...args) {
    return new Promise((resolve) => held.push(() => resolve(real.apply(this, args))));
  };
  return () => {
    Worker.prototype[method] = real;
    for (const call of held) call();
  };
}
