// Each case has a process of its own, which must also end by itself.
import { describe, expect, test } from "vitest";
import { runModule, runOnDeno } from "../../support/child.js";

const scene = JSON.stringify(new URL("./scene.js", import.meta.url));
const stragglers = JSON.stringify(new URL("./bodies/stragglers.js", import.meta.url));
const invariants = JSON.stringify(new URL("../../support/invariants.js", import.meta.url));
const PRELUDE = `
  import assert from "node:assert/strict";
  import { setTimeout as sleep } from "node:timers/promises";
  import { World } from "colonnade";
  import { attachWorkers } from "colonnade/workers";
  import { checkInvariants } from ${invariants};
  import { Health, healthWorld, parallel } from ${scene};
  import { holdBack, nextWrite, writesSoFar } from ${stragglers};
  const straggling = { module: ${stragglers} };
  const valuesOf = (world) => new Set(world.gather(world.query(Health).entities(), Health.now));
  const halted = (message) => ({ code: "WORLD_HALTED", message });`;

test("the default count is the addon's, which knows a container's quota, and not Node's", () => {
  const source = `
    import { syncBuiltinESMExports } from "node:module";
    import os from "node:os";
    import { Executor, World } from "colonnade";
    import { attachWorkers } from "colonnade/workers";
    const { threads } = new Executor();
    os.availableParallelism = () => threads + 3;
    syncBuiltinESMExports();
    console.log((await attachWorkers(new World())).count - threads);`;
  expect(runModule(source)).toBe("0");
});

describe.each([
  ["Node", runModule],
  ["Deno", runOnDeno],
])("on %s", (_, runOn) => {
  const check = (source) => expect(runOn(`${PRELUDE}${source}; console.log("end");`)).toBe("end");

  test("workers share the columns, report errors and keep no process alive", () => {
    check(`
      const { world, entities } = healthWorld("meet", 1000);
      await attachWorkers(world, { count: 2 });
      world.step();
      assert.equal(valuesOf(world).size, 2);
      world.set(entities[7], Health.now, -1);
      assert.throws(() => world.runSystem(parallel("throwAtNegative")), { code: "SYSTEM_FAILED", message: /row 7/ });
      const other = healthWorld("sign", 10).world;
      const workers = await attachWorkers(other, { count: 1 });
      other.step();
      await workers.close();
      await assert.rejects(attachWorkers(other, { workerUrl: "/no/such/file.js" }), { code: "WORKER_FAILED" })`);
  });

  test("a worker that exits halts the world, which can still be read", () => {
    check(`
      const { world } = healthWorld("exit", 100);
      await attachWorkers(world, { count: 2, timeout: 50_000 });
      const errors = [];
      world.start({ onError: (error) => errors.push(error) });
      while (world.isRunning) await sleep(5);
      assert.equal(errors.length, 1);
      assert.match(errors[0].message, /system "exit" did not finish: worker . has ended/);
      const calls = [() => world.step(), () => world.update(1), () => world.start()];
      calls.push(() => world.schedule.runPhase("update"), () => world.runSystem(parallel("sign")));
      for (const call of calls) assert.throws(call, halted(/has ended/));
      assert.deepEqual([world.tick, [...valuesOf(world)]], [1, [100]]);
      world.dispose()`);
  });

  test("a halt ends no worker in the middle of loading a module, which may abort Node", () => {
    const module = JSON.stringify(new URL("./bodies/slow-to-load.js", import.meta.url));
    check(`
      const { hasLoaded } = await import(${module});
      const { world } = healthWorld("exitMeanwhile", 100, { module: ${module} });
      await attachWorkers(world, { count: 2, timeout: 50_000 });
      assert.throws(() => world.step(), halted(/worker 0 has ended/));
      assert.ok(hasLoaded())`);
  });

  test.each(["exitLater", "rejectLater"])(
    "a worker that dies between steps (%s) halts the world, and says why",
    (body) => {
      check(`
      const { world } = healthWorld("${body}", 1);
      await attachWorkers(world, { count: 1, timeout: 50_000 });
      let error;
      while (error === undefined) {
        try { world.step(); } catch (thrown) { error = thrown; }
      }
      assert.deepEqual([error.code, error.cause.message], ["WORLD_HALTED", "late"]);
      assert.match(error.message, /worker 0 has ended .late./)`);
    },
  );

  test("a worker that sleeps for ever times out", () => {
    check(`
      const { world } = healthWorld("sleepForEver", 100);
      await attachWorkers(world, { count: 1, timeout: 200 });
      assert.throws(() => world.step(), halted(/timeout of 200 ms/))`);
  });

  test("a worker that spins for ever is stopped, and leaves its core", () => {
    check(`
      const { world } = healthWorld("writeForEver", 100, straggling);
      await attachWorkers(world, { count: 1, timeout: 500 });
      assert.throws(() => world.step(), halted(/timeout/));
      assert.ok(writesSoFar() > 0);
      let isIdle = false;
      for (let round = 0; round < 100 && !isIdle; round++) {
        const before = process.cpuUsage();
        await sleep(300);
        isIdle = process.cpuUsage(before).user < 10_000;
      }
      assert.ok(isIdle)`);
  });

  test.each([100, 100_000])("one that hangs writing to %i rows reaches no world after", (rows) => {
    check(`
      const { world, entities } = healthWorld("sign", ${rows});
      // The first step must end within this.
      await attachWorkers(world, { count: 2, timeout: 5000 });
      world.step();
      const { epoch } = world.store;
      const terminate = holdBack("terminate");
      assert.throws(() => world.runSystem(parallel("writeForEver", straggling)), halted(/timeout/));
      assert.ok(valuesOf(world).has(-1));
      world.scatter(entities, Health.now, new Int32Array(${rows}));
      await nextWrite();
      assert.deepEqual([...valuesOf(world)], [0]);
      assert.notEqual(world.store.epoch, epoch);
      checkInvariants(world);
      world.dispose();
      const others = Array.from({ length: 20 }, () => healthWorld("sign", ${rows}).world);
      await nextWrite();
      for (const other of others) assert.deepEqual([...valuesOf(other)], [100]);
      terminate()`);
  });

  test("columns that a worker keeps reach nothing once their table has moved or gone", () => {
    check(`
      const { world, entities } = healthWorld("keepWriting", 100, straggling);
      await attachWorkers(world, { count: 1 });
      world.step();
      while (!valuesOf(world).has(-1)) await sleep(5);
      world.spawnMany(50_000, Health);
      world.scatter(entities, Health.now, new Int32Array(100).fill(100));
      await nextWrite();
      assert.deepEqual([...valuesOf(world)], [100]);
      world.step();
      const releases = ["postMessage", "terminate"].map(holdBack);
      world.dispose();
      const others = [100, 50_000, 100, 50_000].map((rows) => healthWorld("sign", rows).world);
      await nextWrite();
      for (const other of others) assert.deepEqual([...valuesOf(other)], [100]);
      for (const release of releases) release()`);
  });
});

test("a world's own thread can be terminated while its workers write", () => {
  const inner = `${PRELUDE}
    const { world } = healthWorld("writeForEver", 100_000, straggling);
    await attachWorkers(world, { count: 2, timeout: Infinity });
    world.step();`;
  const source = `${PRELUDE}
    import { Worker } from "node:worker_threads";
    const worker = new Worker(${JSON.stringify(inner)}, { eval: true });
    await nextWrite();
    await worker.terminate();
    const writes = writesSoFar();
    const { world } = healthWorld("sign", 100_000);
    await attachWorkers(world, { count: 1 });
    assert.equal(writesSoFar(), writes);
    console.log(String([...valuesOf(world)]));`;
  expect(runModule(source)).toBe("100");
});

test("a table's memory is freed once its world and its workers are gone", () => {
  const source = `${PRELUDE}
    import { addon } from "./dist/host/addon.js";
    import { mirrorOf } from "./dist/store/public-store.js";
    async function useOnce() {
      const { world } = healthWorld("sign", 100);
      const workers = await attachWorkers(world, { count: 2 });
      world.step();
      const loan = mirrorOf(world.store).native.lendTable(world.store.tables().find(({ count }) => count === 100).id);
      world.dispose();
      await workers.close();
      return loan;
    }
    const loan = await useOnce();
    for (let round = 0; round < 10; round++) await sleep(10, gc());
    assert.throws(() => addon.borrowTable(loan), /cannot reach the table/);
    console.log("freed");`;
  expect(runModule(source, ["--expose-gc"])).toBe("freed");
});
