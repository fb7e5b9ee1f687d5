import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { changed, component, optional, query, sortBy, system, t, World, write } from "colonnade";
import { TraceRecorder, trace } from "colonnade/trace";
import { attachWorkers } from "colonnade/workers";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { root, runModule } from "../../support/child.js";
import { refusal, sorted } from "../../support/fixtures.js";
import {
  Health,
  healthWorld,
  Marked,
  motionOf,
  Position,
  parallel,
  populate,
  rowsModule,
  Velocity,
  Wind,
} from "./scene.js";

async function attach(world, count, options) {
  const workers = count > 0 ? await attachWorkers(world, { count, ...options }) : undefined;
  onTestFinished(() => workers?.close());
  return workers;
}

const threadsOf = (world) =>
  sorted(new Set(world.gather(world.query(Health).entities(), Health.now)));

describe.each([0, 1, 3])("with %i workers", (count) => {
  test("results equal those of each, while tables grow, empty and are compacted", async () => {
    const declared = {
      query: [write(Position), optional(Velocity)],
      uses: { drag: [0.5], wind: Wind },
    };
    function each(p, v, { dt, drag, wind }) {
      p.x += (v === null ? wind.x : v.x * drag[0]) * dt;
      p.y += v === null ? 0 : v.y * dt;
    }
    const [world, oracle] = [new World(), new World()];
    world.addSystems(parallel("move", declared));
    oracle.addSystems(system({ name: "move", ...declared, each }));
    await attach(world, count);
    for (const change of [
      () => {},
      (it) => populate(it, 2),
      (it) => populate(it, 1000),
      (it) => it.set(Wind, { x: -7 }),
      (it) => populate(it, 30_000),
      (it) => it.despawnMany(it.query(Marked)),
      (it) => it.compact(),
      (it) => populate(it, 100),
    ]) {
      for (const it of [world, oracle]) {
        change(it);
        it.step();
        it.step();
      }
      expect(motionOf(world)).toEqual(motionOf(oracle));
    }
  });

  test("every kind of typed column is reached, and text is refused by name", async () => {
    const Mixed = component("Mixed", {
      ...{ f64: t.f64(), i8: t.i8(), u16: t.u16(), u32: t.u32(), on: t.bool(), self: t.ref() },
      ...{ label: t.string(8).default("日本"), pair: t.tuple(t.f32(), 2).default([4, 0]) },
    });
    const world = new World();
    await attach(world, count);
    world.addSystems(parallel("everyKind", { query: [write(Mixed)], uses: { flag: true } }));
    const entities = world.spawnMany(50, Mixed);
    world.step();
    for (const self of entities) {
      const numbers = { f64: self, i8: (self << 24) >> 24, u16: self & 0xffff, u32: self >>> 0 };
      const rest = { on: true, self, label: "日本", pair: [4, 5] };
      expect(world.get(self, Mixed)).toEqual({ ...numbers, ...rest });
    }
    const reading = parallel("readLabel", { query: [Mixed] });
    refusal(() => world.runSystem(reading), "SYSTEM_FAILED", /Mixed.label is no typed array/);
  });

  test("exactly the rows that differ count as changed", async () => {
    const { world, entities } = healthWorld("hurtTheWeak", 5000);
    await attach(world, count);
    const weak = [entities[0], entities[2500], entities[4999]];
    for (const entity of weak) world.set(entity, Health.now, 5);
    const [reader, told] = [world.reader(changed(Health)), []];
    reader.each(() => {});
    world.on("change", Health, (entity) => told.push(entity));
    world.step();
    expect([sorted(reader.entities()), sorted(told)]).toEqual([weak, weak]);
  });

  test("a body that throws gives the first row's error, and the world goes on", async () => {
    const { world, entities } = healthWorld("throwAtNegative", 1000);
    await attach(world, count);
    for (const row of [300, 900]) world.set(entities[row], Health.now, -1);
    const { cause } = refusal(() => world.step(), "SYSTEM_FAILED", /"throwAtNegative".*row 300/);
    expect([cause.name, cause.stack]).toEqual(["RangeError", expect.stringMatching(/rows\.js/)]);
    refusal(() => world.runSystem(parallel("throwFunction")), "SYSTEM_FAILED", /cannot be cloned/);
    world.scatter(entities, Health.now, new Int32Array(1000));
    world.step();
    expect([world.tick, threadsOf(world)]).toEqual([2, [1]]);
  });

  test.each([{ list: [1] }, { wind: Wind }])(
    "a write to what it uses is refused (%#)",
    async (uses) => {
      const { world } = healthWorld("meddle", 100, { uses });
      await attach(world, count);
      refusal(() => world.step(), "SYSTEM_FAILED", /read only/);
    },
  );

  test("with checks, a write to a read-only column is undone", async () => {
    const { world } = healthWorld("sign", 100, { query: [Health] });
    await attach(world, count);
    expect(refusal(() => world.step(), "SYSTEM_FAILED").cause.code).toBe("READ_ONLY");
    expect(threadsOf(world)).toEqual([100]);
  });
});

test("two workers run at once over the same memory, and each is traced", async () => {
  const { world } = healthWorld("meet", 1000);
  const recorder = new TraceRecorder();
  expect((await attach(world, 2)).count).toBe(2);
  trace(world, recorder);
  world.step();
  expect(threadsOf(world).map((id) => id > 0)).toEqual([true, true]);
  expect(
    recorder
      .spans()
      .map(({ kind, name, thread }) => `${kind} ${name} ${thread}`)
      .slice(2),
  ).toEqual(["system meet main", "work meet worker 0", "work meet worker 1"]);
});

test("it runs on the calling thread until workers are ready, below minRows, and after close", async () => {
  const { world, entities } = healthWorld("sign", 10, { minRows: 10 });
  const isOnWorker = () => {
    world.step();
    return threadsOf(world)[0] > 0;
  };
  const starting = attach(world, 1);
  expect(isOnWorker()).toBe(false);
  const workers = await starting;
  expect(isOnWorker()).toBe(true);
  world.despawn(entities[0]);
  expect(isOnWorker()).toBe(false);
  world.spawn(Health);
  await expect(attachWorkers(world)).rejects.toMatchObject({ code: "NOT_ALLOWED_NOW" });
  await workers.close();
  expect(isOnWorker()).toBe(false);
  await attach(world, 1);
  expect(isOnWorker()).toBe(true);
});

test("a bad body is refused when it is defined or added", () => {
  const bad = (name, options, message, code = "INVALID_DEFINITION") =>
    refusal(() => new World().addSystems(parallel(name, options)), code, message);
  bad("sign", { module: "./rows.js" }, /new URL/);
  bad("sign", { module: new Uint8Array(8) }, /new WebAssembly.Module/);
  bad("sign", { module: new URL("move.wasm", rowsModule) }, /new WebAssembly.Module/);
  bad("sign", { module: new URL("missing.js", rowsModule) }, /a file that exists.*missing\.js/);
  bad("late", { module: new URL("awaiting.js", rowsModule) }, /top-level await/);
  bad("absent", {}, /"absent", which .* does not export/);
  bad("waits", {}, /async/);
  bad("sign", { minRows: -1 }, /minRows/);
  bad("sign", { uses: { all: query(Health) } }, /uses.all .* cannot reach another thread/);
  bad("sign", { uses: { wind: write(Wind) } }, /uses.wind/);
  bad(
    "sign",
    { query: [Health, sortBy(Health.now)] },
    /parallel in system "sign" .* whole tables/,
    "INVALID_QUERY",
  );
  new World().addSystems(parallel("sign", { module: fileURLToPath(rowsModule) }));
});

test("bad options, and a world that is disposed, are refused", async () => {
  const refuses = (promise, code) => expect(promise).rejects.toMatchObject({ code });
  const world = new World();
  for (const options of [{ count: 0 }, { timeout: 0 }, { workerUrl: "w.js" }, { threads: 1 }])
    await refuses(attachWorkers(world, options), "INVALID_ARGUMENT");
  await refuses(attachWorkers({}), "INVALID_ARGUMENT");
  const starting = attachWorkers(world, { count: 1 });
  world.dispose();
  await refuses(starting, "WORLD_DISPOSED");
  await refuses(attachWorkers(world), "WORLD_DISPOSED");
});

test("workerUrl serves a bundled program, and a wrong one is an error", () => {
  const folder = mkdtempSync(join(tmpdir(), "colonnade é #"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(join(root, "binding"), join(folder, "binding"));
  writeFileSync(
    join(folder, "stranger.mjs"),
    'import { parentPort } from "node:worker_threads"; parentPort.postMessage(1);',
  );
  const bundle = (name, contents) => {
    const outfile = join(folder, "app/out", name);
    const options = { bundle: true, platform: "node", format: "esm", minify: true };
    buildSync({ ...options, stdin: { contents, resolveDir: root }, outfile });
    return outfile;
  };
  const thread = bundle("worker.mjs", 'import "colonnade/workers/thread";');
  const program = bundle(
    "main.mjs",
    `import { attachWorkers } from "colonnade/workers";
    import { Health, healthWorld } from "./__test__/tools/workers/scene.js";
    const { world, entities } = healthWorld("sign", 10, { module: ${JSON.stringify(rowsModule)} });
    for (const workerUrl of [undefined, ...${JSON.stringify([join(folder, "stranger.mjs"), thread])}]) {
      console.log(await attachWorkers(world, { count: 1, workerUrl }).then(() => "ok", (it) => it.code));
    }
    world.step();
    console.log(world.get(entities[0], Health.now) > 0);`,
  );
  const source = `await import((await import("node:url")).pathToFileURL(${JSON.stringify(program)}));`;
  expect(runModule(source)).toBe("WORKER_FAILED\nWORKER_FAILED\nok\ntrue");
});

test("workers can be held by await using", async () => {
  const world = new World();
  const first = await attachWorkers(world, { count: 1 });
  await expect(attachWorkers(world)).rejects.toMatchObject({ code: "NOT_ALLOWED_NOW" });
  await first[Symbol.asyncDispose]();
  expect((await attachWorkers(world, { count: 1 })).count).toBe(1);
  world.dispose();
});

test("TypeScript that the runtime cannot load is named as the cause", () => {
  const folder = mkdtempSync(join(tmpdir(), "rows-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const module = join(folder, "rows.ts");
  // No Node strips an enum.
  writeFileSync(module, "enum Kind { first }");
  const add = () => new World().addSystems(parallel("sign", { module }));
  refusal(add, "INVALID_DEFINITION", /the JavaScript built from it/);
});
