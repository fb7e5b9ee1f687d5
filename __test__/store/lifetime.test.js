import { Executor, generationOf, Store, system, tag, World, write } from "colonnade";
import { expect, test } from "vitest";
import { mirrorOf } from "../../dist/store/public-store.js";
import { runModule } from "../support/child.js";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { isNative } from "../support/hosts.js";
import { checkInvariants } from "../support/invariants.js";

const everything = (world) => [world.store.tables(), world.stats().bytes, [...world.query()]];

if (isNative)
  test("the store lists its tables, and a buffer is the table itself", () => {
    const world = new World();
    const entity = world.spawn(Position({ y: 2 }), Frozen);
    expect(world.store).toBeInstanceOf(Store);
    expect(["compact", "clear", "dispose"].filter((name) => name in world.store)).toEqual([]);
    const [table] = world.store.tables();
    expect(table).toMatchObject({ id: 0, components: ["Frozen", "Position"], count: 1 });
    const column = table.columns.find((it) => it.field === "y");
    expect(column).toMatchObject({ component: "Position", type: "f32" });
    const buffer = world.store.buffer(table);
    const y = new Float32Array(buffer, column.byteOffset, table.capacity);
    y[0] *= 3;
    expect([world.get(entity, Position.y), new Float64Array(buffer)[0]]).toEqual([6, entity]);

    const { epoch } = world.store;
    for (let i = 1; i < table.capacity; i++) world.spawn(Position, Frozen);
    expect(world.store.epoch).toBe(epoch);
    world.spawn(Position, Frozen);
    expect(world.store.epoch).toBeGreaterThan(epoch);
    for (const id of [1, -1, 0.5, Number.NaN, "0", null]) {
      refusal(() => world.store.buffer(id), "INVALID_ARGUMENT");
    }
    refusal(() => new Store(), "INVALID_ARGUMENT", /world\.store/);
  });

test("clear ends every handle for good, and keeps queries working", () => {
  const world = new World();
  const query = world.query(Position);
  const old = world.spawnMany(10, Position);
  world.clear();
  const fresh = world.spawnMany(10, Position);
  expect(old.some((entity) => world.isAlive(entity))).toBe(false);
  expect([...fresh].map(generationOf)).toEqual(Array(10).fill(2));
  expect(query.entities()).toEqual(fresh);
});

test("compact gives back spare rows and empty tables", () => {
  const world = new World();
  world.despawnMany(world.spawnMany(50_000, Velocity));
  const entities = world.spawnMany(50_000, Position({ x: 4 }));
  world.despawnMany(entities.subarray(1));
  const before = world.stats();
  expect(world.query(Position).count).toBe(1);
  world.compact();
  expect(world.stats().tables).toBe(1);
  expect(before.bytes - world.stats().bytes).toBeGreaterThan(2 * 50_000 * 16);
  expect([...world.query(Position)]).toEqual([entities[0]]);
  expect(world.get(entities[0], Position.x)).toBe(4);
});

test("maxEntities refuses the spawn that would pass it, and a bulk spawn whole", () => {
  const world = new World({ maxEntities: 3 });
  world.spawnMany(2, Position);
  const before = everything(world);
  refusal(() => world.spawnMany(2, Health), "ENTITY_LIMIT", /4 entities.*limit of 3/);
  refusal(() => world.spawnMany(2 ** 40), "ENTITY_LIMIT");
  refusal(() => world.spawnMany(-1), "INVALID_ARGUMENT");
  expect(everything(world)).toEqual(before);
  const last = world.spawn();
  refusal(() => world.spawn(), "ENTITY_LIMIT");
  world.despawn(last);
  expect(world.isAlive(world.spawn())).toBe(true);
});

test.each([5_000, 3_000_000])(
  "maxBytes of %i is used up, and each refused call throws itself",
  (maxBytes) => {
    const world = new World({ maxBytes });
    let spawned = 0;
    const fill = () => {
      for (;;) {
        world.spawn(Position, Velocity);
        spawned++;
      }
    };
    refusal(fill, "MEMORY_LIMIT", /maxBytes/);
    expect(world.entityCount).toBe(spawned);
    expect(world.stats().bytes).toBeLessThanOrEqual(maxBytes);
    expect(world.stats().bytes).toBeGreaterThan(maxBytes * 0.7);

    const before = everything(world);
    refusal(() => world.spawn(Position, Velocity), "MEMORY_LIMIT");
    refusal(() => world.spawnMany(spawned, Health), "MEMORY_LIMIT");
    refusal(() => world.addMany(world.query(), Health), "MEMORY_LIMIT");
    expect(everything(world)).toEqual(before);
    checkInvariants(world);
  },
);

test("a queued spawn that maxBytes refuses dies, and the walk throws after its other changes", () => {
  const world = new World({ maxBytes: 1000, capacity: 32 });
  const first = world.spawn(Frozen);
  let spawned;
  const walk = () =>
    world.query(Frozen).each(() => {
      spawned = world.spawnMany(30, Position, Velocity, Health);
      world.despawn(first);
    });
  refusal(walk, "MEMORY_LIMIT");
  const alive = [first, spawned[0], spawned[29]].map((entity) => world.isAlive(entity));
  expect(alive).toEqual([false, true, false]);
  checkInvariants(world);
});

test("a disposed world refuses its calls, and what was kept of it is harmless", () => {
  const world = new World();
  const [entity] = world.spawnMany(100_000, Position({ x: 1 }));
  const [query, accessor] = [world.query(write(Position)), world.accessor(entity, Position)];
  let column;
  query.chunks((position) => {
    column = position.x;
  });
  world[Symbol.dispose]();
  world.dispose();
  column.fill(2);
  const calls = [
    () => world.spawn(Position),
    () => world.spawnMany(1),
    () => world.random(),
    () => world.add(entity, Health),
    () => world.get(entity, Position),
    () => world.step(),
    () => world.stats(),
    () => world.clear(),
    () => world.store.tables(),
    () => query.count,
    () => accessor.x,
  ];
  for (const call of calls) refusal(call, "WORLD_DISPOSED");
  expect([world.isAlive(entity), world.entityCount]).toEqual([false, 0]);
});

test("dispose waits for the outermost call", () => {
  const world = new World();
  world.spawnMany(2, Position({ x: 1 }));
  const seen = [];
  const each = (position) => {
    world.dispose();
    seen.push(position.x);
  };
  world.addSystems(
    system({ name: "close", query: [Position], each }),
    system({ name: "after", run: () => seen.push(world.entityCount) }),
  );
  world.step();
  expect(seen).toEqual([1, 1, 2]);
  refusal(() => world.step(), "WORLD_DISPOSED");
});

if (isNative)
  test.runIf(process.platform === "linux")("dispose gives pages back without a finalizer", () => {
    const grown = runModule(`import { component, World } from "colonnade";
    const Body = component("Body", ["a", "b", "c", "d"]);
    const kept = [];
    const before = process.memoryUsage.rss();
    for (let i = 0; i < 100; i++) {
      const world = new World();
      world.spawnMany(100_000, Body({ a: 1 }));
      world.query(Body).chunks((body) => kept.push(body.a));
      world.dispose();
    }
    console.log(process.memoryUsage.rss() - before);`);
    // Each world had over 5 MB.
    expect(Number(grown)).toBeLessThan(150e6);
  });

test("a panic is an error, and other worlds go on", () => {
  const [world, other] = [new World(), new World()];
  const kept = [];
  const [entities, survivor] = [world.spawnMany(50, Position), other.spawn(Position({ x: 1 }))];
  world.query(Position).chunks((_, __, handles) => kept.push(handles));
  kept[0].fill(0xabab_abab_abab);
  refusal(() => checkInvariants(world), "INTERNAL", /a row holds a dead entity/);
  refusal(() => world.despawnMany(entities), isNative ? "CORRUPT_STORE" : "WORLD_LOST");
  expect(other.get(survivor, Position.x)).toBe(1);
});

test.each([
  [{ tickrate: 30 }, /no option "tickrate"/],
  [{ tickRate: 0 }, /tickRate/],
  [{ maxEntities: 2 ** 24 + 1 }, /maxEntities/],
  [{ maxBytes: -1 }, /maxBytes/],
  [{ capacity: 5, maxEntities: 4 }, /capacity/],
  [{ checks: "yes" }, /checks/],
  [{ executor: Object.create(Executor.prototype) }, /executor/],
  [null, /object of options/],
])("bad options are refused: %#", (options, message) => {
  refusal(() => new World(options), "INVALID_ARGUMENT", message);
});

if (isNative)
  test("a table's memory that a worker has detached and handed on outlives the worker", () => {
    const worker = `import("colonnade").then(async ({ component, World }) => {
    const world = new World();
    world.spawnMany(20_000, component("Body", ["x"]));
    const start = (controller) => controller.enqueue(new Uint8Array(world.store.buffer(0)));
    const { value } = await new ReadableStream({ type: "bytes", start }).getReader().read();
    (await import("node:worker_threads")).parentPort.postMessage(value, [value.buffer]);
  })`;
    const output = runModule(`import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    const worker = new Worker(${JSON.stringify(worker)}, { eval: true });
    const [[bytes]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
    console.log(bytes.fill(1).reduce((sum, byte) => sum + byte) === bytes.length);`);
    expect(output).toBe("true");
  });

test("a vast, empty array is refused before memory is set aside for it", () => {
  const { native } = mirrorOf(new World().store);
  expect(() =>
    native.addQuery({ filter: Array(2 ** 32 - 1), functions: 0, arguments: [] }),
  ).toThrow("QueryDescription.filter");
});

test("a refused change leaves row counts current, however many tables there are", () => {
  const world = new World({ maxBytes: 100_000 });
  const first = tag("First");
  for (let tables = 1; tables <= 70; tables++) {
    world.spawn(tag(`Tag ${tables}`), first);
    refusal(() => world.spawnMany(4000, Position, Velocity, Health), "MEMORY_LIMIT");
    world.spawn(first);
    expect(world.query(first).count).toBe(2 * tables);
  }
});
