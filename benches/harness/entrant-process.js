// One library on one workload. It answers each line of its standard input with a number:
//   run N      the nanoseconds that N repetitions took
//   bytes      the workload's memory figure
//   checksum   a digest of the world's present state
import process from "node:process";
import { createInterface } from "node:readline";
import { workloads } from "../workloads/index.js";
import { prepareEntrant } from "./entrant.js";

const job = JSON.parse(process.argv[2]);
const workload = workloads.find(({ name }) => name === job.workload);
const commands = job.isInPage
  ? await (await import("./page.js")).prepareInPage(job)
  : await prepareEntrant(workload, await import(`../libraries/${job.library}.js`), job);

console.log(0); // Ready: setting up is outside every time limit.
for await (const line of createInterface({ input: process.stdin })) {
  const [command, argument] = line.split(" ");
  console.log(String(await commands[command](Number(argument))));
}
