// A worker's tables go with it, but for one that another thread may still hold.
import { describe, expect, test } from "vitest";
import { runModule, runOnDeno } from "../support/child.js";

const script = (body) => `Promise.all([import("colonnade"), import("node:worker_threads")]).then(
  async ([{ component, World }, { parentPort }]) => {
    const Body = component("Body", ["x", "y"]);
    ${body}
  })`;

/** Blocks under 64 KiB, which keep their pages for as long as their range. */
const ROOMS = `globalThis.worlds = Array.from({ length: 400 }, () => {
    const world = new World();
    world.spawnMany(2000, Body({ x: 1, y: 1 }));
    world.query(Body).each(() => {});
    return world;
  });`;
const TABLES_MIB = (400 * 2000 * 24) / 2 ** 20;

describe.each([
  ["Node", runModule],
  ["Deno", runOnDeno],
])("on %s", (_, run) => {
  test.each([
    ["is terminated", "setInterval(() => {}, 1000);", "await worker.terminate();"],
    ["disposes of its worlds and ends", "for (const world of worlds) world.dispose();", ""],
  ])("a worker that %s leaves no tables behind", (_, last, end) => {
    const worker = script(`${ROOMS} ${last} parentPort.postMessage(0);`);
    const printed = run(`import { once } from "node:events";
      import process from "node:process";
      import { Worker } from "node:worker_threads";
      let before;
      for (let made = 1; made <= 12; made++) {
        const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
        const ended = once(worker, "exit");
        await once(worker, "message");
        ${end}
        await ended;
        if (made === 4) before = process.memoryUsage().rss;
      }
      console.log((process.memoryUsage().rss - before) / 2 ** 20);`);
    expect(Number(printed)).toBeLessThan((8 * TABLES_MIB) / 2);
  });
});

test.each([
  ["is the newest", ""],
  ["is older than others", ROOMS],
  ["has been collected there", "world.dispose(); await new Promise(setImmediate); gc();"],
])("a buffer that was forced over to another thread and %s outlives its worker", (_, then) => {
  const worker = script(`const world = new World();
    world.spawnMany(20_000, Body);
    const start = (controller) => controller.enqueue(new Uint8Array(world.store.buffer(0)));
    const { value } = await new ReadableStream({ type: "bytes", start }).getReader().read();
    ${then}
    parentPort.postMessage(value, [value.buffer]);
    setInterval(() => {}, 1000);`);
  const source = `import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
    const [bytes] = await once(worker, "message");
    await worker.terminate();
    console.log(bytes.fill(1).reduce((sum, byte) => sum + byte) === bytes.length);`;
  expect(runModule(source, ["--expose-gc"])).toBe("true");
});
