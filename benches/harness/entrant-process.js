// One library on one workload. It answers each line of its standard input with a number:
//   run N      the nanoseconds that N repetitions took
//   bytes      the workload's memory figure
//   checksum   a digest of the world's present state
import process from "node:process";
import { createInterface } from "node:readline";
import { workloads } from "../workloads/index.js";

const { workload, library, size, options } = JSON.parse(process.argv[2]);
const adapter = await import(`../libraries/${library}.js`);
const createWorld = (schema, needs) => adapter.createWorld(schema, { ...needs, ...options });
const { prepare } = workloads.find(({ name }) => name === workload);
const { run, reset, bytes, checksum } = await prepare({ createWorld, size, options });

async function time(repetitions) {
  const start = performance.now();
  for (let i = 0; i < repetitions; i++) {
    // Some libraries finish their queued work in a promise; the others must not pay for one.
    const pending = run();
    if (pending) await pending;
  }
  return (performance.now() - start) * 1e6;
}

async function timeBetweenResets(repetitions) {
  let total = 0;
  for (let i = 0; i < repetitions; i++) {
    reset();
    total += await time(1);
  }
  return total;
}

const commands = { run: reset ? timeBetweenResets : time, bytes, checksum };

console.log(0); // Ready: setting up is outside every time limit.
for await (const line of createInterface({ input: process.stdin })) {
  const [command, argument] = line.split(" ");
  console.log(String(await commands[command](Number(argument))));
}
