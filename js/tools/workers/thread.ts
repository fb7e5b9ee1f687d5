// What each worker runs.
import { parentPort, workerData } from "node:worker_threads";
import { returnAll } from "../../host/loans.js";
import { EcsError, show } from "../../schema/errors/index.js";
import { rowFunctionOf } from "../../systems/parallel/body.js";
import { BorrowedSystem } from "./borrowed-system.js";
import { loadBehind } from "./load-gate.js";
import {
  BUSY,
  boardOver,
  DEAD,
  FAILED,
  FAREWELL,
  type Failure,
  GREETING,
  IDLE,
  type Job,
  type Order,
  type WorkerData,
} from "./protocol.js";
import { limitedTo } from "./time-limit.js";

if (parentPort === null) {
  const message = "colonnade/workers/thread runs only in a worker: name its file in workerUrl";
  throw new EcsError("NOT_ALLOWED_NOW", message);
}
const parent = parentPort;
const { index, count, timeout, memory, failures } = workerData as WorkerData;
const { times, nextRange, states, gates } = boardOver(memory, count);
const systems = new Map<number, BorrowedSystem>();
const runLimited = limitedTo(timeout);
const now = () => performance.timeOrigin + performance.now();

function post(failure: Failure): void {
  try {
    failures.postMessage(failure);
  } catch {
    const text = (failure.thrown as Error | undefined)?.message;
    const thrown = new Error(typeof text === "string" ? text : show(failure.thrown));
    failures.postMessage({ ...failure, thrown });
  }
}

/** It stops at its first error. The other workers take the ranges that are left. */
function work(job: Job): number {
  const ranges = job.tables.reduce((sum, table) => sum + table.count, 0) / job.rangeRows;
  let range = -1;
  try {
    const run = (systems.get(job.system) as BorrowedSystem).begin(job);
    for (range = Atomics.add(nextRange, 0, 1); range < ranges; range = Atomics.add(nextRange, 0, 1))
      run(range);
    return IDLE;
  } catch (thrown) {
    post({ range, thrown });
    return FAILED;
  }
}

function answer(job: Job): void {
  let state = DEAD;
  times[2 * index] = now();
  try {
    runLimited(() => {
      state = work(job);
    });
  } catch {
    // It was cut off, and its state says so.
  }
  times[2 * index + 1] = now();
  Atomics.compareExchange(states, index, BUSY, state);
  Atomics.notify(states, index);
}

function obey(order: Order): void {
  if (order.kind === "define") {
    const load = () => loadBehind(gates, index, () => rowFunctionOf(order.recipe));
    systems.set(order.system, new BorrowedSystem(load));
  } else if (order.kind === "forget") systems.delete(order.system);
  else if (order.kind === "close") {
    returnAll();
    // Their finalizers run in the next turn.
    setTimeout(() => parent.postMessage(FAREWELL));
  } else answer(order);
}

// The world's thread hears no events while it waits, so it learns of an end and its reason in this way.
process.on("uncaughtExceptionMonitor", (thrown) => {
  if (process.listenerCount("uncaughtException") === 0) post({ range: -1, thrown });
});
process.on("exit", () => {
  Atomics.store(states, index, DEAD);
  Atomics.notify(states, index);
});
parent.on("message", obey);
parent.postMessage(GREETING);
