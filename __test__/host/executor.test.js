import { component, Executor, optional, system, t, tag, World, write } from "colonnade";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { Health, Position, refusal } from "../support/fixtures.js";

const VALUES = ["A", "B", "C", "D"].map((name) => component(name, { value: t.i32() }));
const GROUPS = ["X", "Y"].map((name) => tag(name));
const executors = [1, 2, 5].map((threads) => new Executor({ threads }));

/** Any two of these that share a component give another result in the other order. */
function mix(to, from, { salt }) {
  for (let round = 0; round < 8; round++) to.value = (to.value * 31 + from.value + salt) | 0;
}

function play(pairs, sizes, options, body) {
  const world = new World(options);
  const systems = pairs.map(([[to, from], groups], salt) => {
    const query = [write(to), from, ...groups];
    return system({ name: `mix ${salt}`, query, uses: { salt }, [body]: mix });
  });
  world.addSystems(...systems);
  const entities = [];
  for (const [at, size] of sizes.entries()) {
    const spawned = world.spawnMany(size, ...VALUES, ...GROUPS.slice(0, at));
    world.scatter(spawned, VALUES[at].value, spawned);
    entities.push(...spawned);
    world.step();
    if (at === 1) world.compact();
  }
  const values = VALUES.map((it) => Buffer.from(world.gather(entities, it.value).buffer));
  world.dispose();
  return Buffer.concat(values);
}

test("any schedule of kernels gives the result of running them in turn, on any threads", () => {
  const pair = fc.shuffledSubarray(VALUES, { minLength: 2, maxLength: 2 });
  const pairs = fc.array(fc.tuple(pair, fc.subarray(GROUPS)), { minLength: 1, maxLength: 5 });
  const sizes = fc.array(fc.constantFrom(0, 1, 63, 2049, 20_011), { minLength: 3, maxLength: 3 });
  const property = fc.property(pairs, sizes, (pairs, sizes) => {
    const expected = play(pairs, sizes, { checks: false }, "each");
    return executors.every((executor) =>
      play(pairs, sizes, { executor }, "kernel").equals(expected),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 25 });
  expect(executors.map((it) => it.stats().parallelBatches > 0)).toEqual([false, true, true]);
});

test("kernels that do not conflict become tasks of their own, even on a single row", () => {
  const executor = new Executor({ threads: 2 });
  const world = new World({ executor });
  function kernel(it) {
    for (let round = 0; round < 300_000; round++) it.value = (it.value * 31 + round) | 0;
  }
  world.addSystems(
    ...VALUES.map((it, at) => system({ name: `${at}`, query: [write(it)], kernel })),
  );
  world.spawn(...VALUES);
  for (let tick = 0; tick < 10_000 && executor.stats().poolTasks === 0; tick++) world.step();
  const stats = executor.stats();
  expect(stats.batches).toBe(world.tick);
  expect(stats.poolTasks).toBeGreaterThan(0);
  expect(stats.tasks).toBeGreaterThanOrEqual(2 * stats.parallelBatches);
});

test("a fault stops its own row, the first row's is thrown, and later kernels run", () => {
  const world = new World({ executor: executors[2] });
  const healthy = world.spawnMany(100_000, Position, Health);
  const lacking = world.spawnMany(100_000, Position);
  world.addSystems(
    system({
      name: "careless",
      query: [write(Position), optional(Health)],
      kernel(position, health) {
        position.x = 1;
        position.y = health.now;
      },
    }),
    system({ name: "later", query: [write(Position)], kernel: (position) => position.x++ }),
  );
  refusal(() => world.step(), "KERNEL_FAULT", `"careless" stopped at entity ${lacking[0]}`);
  const distinct = (entities, field) => [...new Set(world.gather(entities, field))];
  expect([distinct(healthy, Position.y), distinct(lacking, Position.y)]).toEqual([[100], [0]]);
  expect([distinct(world.query(), Position.x), world.tick]).toEqual([[2], 1]);
});

test("an executor checks its threads", () => {
  expect(executors.map((it) => it.threads)).toEqual([1, 2, 5]);
  expect(Reflect.set(executors[0], "threads", 9)).toBe(false);
  for (const threads of [0, 1.5, 257, "2"])
    refusal(() => new Executor({ threads }), "INVALID_ARGUMENT");
});

test("worker threads can share the process's pool, and exit while it lives", () => {
  const worker = `import("colonnade").then(({ component, system, World, write }) => {
    const Body = component("Body", ["x"]);
    const world = new World();
    world.addSystems(system({ name: "grow", query: [write(Body)], kernel(body) { body.x++; } }));
    const entities = world.spawnMany(200_000, Body);
    for (let tick = 0; tick < 50; tick++) world.step();
    const total = world.gather(entities, Body.x).reduce((sum, x) => sum + x);
    return import("node:worker_threads").then((it) => it.parentPort.postMessage(total));
  })`;
  const output = runModule(`import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    async function total() {
      const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
      const [[sum]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
      return sum;
    }
    console.log(await total(), ...(await Promise.all([total(), total(), total()])));`);
  expect(output).toBe(Array(4).fill(10_000_000).join(" "));
});

test("threads that cannot start are an error, and one thread needs none", () => {
  const printed = runModule(`
    import { Executor } from "colonnade";
    // No system has room for such a stack.
    process.env.RUST_MIN_STACK = String(2 ** 60);
    try {
      new Executor({ threads: 2 });
    } catch (error) {
      console.log(error.code, new Executor({ threads: 1 }).threads);
    }
  `);
  expect(printed).toBe("UNSUPPORTED_RUNTIME 1");
});

/** Runs `script` in a process of its own, where `threads()` counts those of executors. */
const countingThreads = (script) =>
  runModule(`
    import { readdirSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    import { component, Executor, system, World, write } from "colonnade";
    const Body = component("Body", ["x"]);
    const grow = system({ name: "grow", query: [write(Body)], kernel(body) { body.x++; } });
    function busy(executor) {
      const world = new World({ executor });
      world.addSystems(grow);
      world.spawnMany(1_000_000, Body);
      world.step();
      return world;
    }
    const all = () => readdirSync("/proc/self/task").length;
    const others = all();
    // The system lists a thread for a moment after it has been joined.
    const threads = async () => (await sleep(50), all() - others);
    ${script}`);
const onLinux = test.runIf(process.platform === "linux");

onLinux("an executor has threads from its first large run until its last world ends", () => {
  const printed = countingThreads(`
    const executor = new Executor({ threads: 4 });
    const idle = new World({ executor });
    console.log(await threads());
    const world = busy(executor);
    world.dispose();
    world.dispose();
    console.log((await threads()) >= 3);
    idle.dispose();
    console.log(await threads());
    busy(executor);
    console.log((await threads()) >= 3);
    executor.dispose();
    console.log(await threads());`);
  expect(printed.split("\n")).toEqual(["0", "true", "0", "true", "0"]);
});

onLinux("threads without work end though their worlds are open, and come back", () => {
  const printed = countingThreads(`
    const executor = new Executor({ threads: 4 });
    const worlds = [busy(executor), busy(undefined)];
    for (let tries = 0; tries < 300 && (await threads()) > 0; tries++);
    console.log(await threads());
    for (let tick = 0; tick < 100; tick++) worlds[0].step();
    console.log((await threads()) >= 3);`);
  expect(printed.split("\n")).toEqual(["0", "true"]);
});

test.each(["dispose", Symbol.dispose])("after %s, worlds go on alone and none is new", (key) => {
  const executor = new Executor({ threads: 3 });
  const world = new World({ executor });
  world.addSystems(system({ name: "move", query: [write(Position)], kernel: (it) => it.x++ }));
  const entities = world.spawnMany(1_000_000, Position);
  world.step();
  executor[key]();
  executor[key]();
  const before = executor.stats();
  world.step();
  expect(before).toMatchObject({ threads: 3, parallelBatches: 1 });
  expect(executor.stats()).toEqual({ ...before, batches: 2 });
  expect(world.gather(entities, Position.x).every((x) => x === 2)).toBe(true);
  refusal(() => new World({ executor }), "INVALID_ARGUMENT", "the executor has been disposed");
  world.dispose();
});
