// Situations that have broken other entity component systems.
import { component, generationOf, indexOf, not, or, t, tag, World, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { Frozen, Health, Position, refusal, sorted, Velocity } from "../support/fixtures.js";

test("a handle stays dead when its slot is reused, and despawning it again frees nothing", () => {
  const world = new World();
  const [, dead] = [world.spawn(Position), world.spawn(Position)];
  world.despawn(dead);
  const heir = world.spawn(Position({ x: 7 }));
  expect([indexOf(heir), generationOf(heir)]).toEqual([indexOf(dead), generationOf(dead) + 1]);

  expect([world.isAlive(dead), world.has(dead, Position)]).toEqual([false, false]);
  refusal(() => world.set(dead, Position.x, 1), "DEAD_ENTITY");
  refusal(() => world.add(dead, Frozen), "DEAD_ENTITY");
  world.remove(dead, Position);
  world.despawn(dead);
  world.despawnMany([dead, dead]);

  expect(world.get(heir, Position.x)).toBe(7);
  const live = [heir, world.spawn(), ...world.spawnMany(3)];
  expect(new Set(live.map(indexOf)).size).toBe(5);
});

test("90,000 spawns keep their values across every growth step, whatever old columns do", () => {
  const world = new World();
  const entities = [];
  const kept = new Set();
  const query = world.query(write(Position));
  for (let i = 0; i < 90_000; i++) {
    entities.push(world.spawn(Position({ x: i, y: -i })));
    if ((i & (i + 1)) === 0) query.chunks((columns) => kept.add(columns.x));
  }
  query.chunks((columns) => kept.delete(columns.x));
  expect(kept.size).toBeGreaterThan(10);
  for (const stale of kept) stale.fill(-1);

  expect(new Set(entities).size).toBe(90_000);
  expect(world.gather(entities, Position.x).every((x, i) => x === i)).toBe(true);
  expect(world.gather(entities, Position.y).every((y, i) => y === -i)).toBe(true);
});

describe("a component that is added again has its defaults, never old bytes", () => {
  test.each([
    ["remove", (world, entity) => world.remove(entity, Health)],
    ["removeMany", (world, entity) => world.removeMany([entity], Health)],
    ["despawn", (world, entity) => world.despawn(entity)],
    ["clear", (world) => world.clear()],
  ])("after %s", (_, takeAway) => {
    const world = new World();
    const old = world.spawn(Health({ now: 5, hurt: true }));
    world.query(write(Health)).chunks((health) => health.now.fill(5));
    takeAway(world, old);
    const entity = world.isAlive(old) ? old : world.spawn();
    world.add(entity, Health);
    for (const it of [entity, world.spawn(Health), ...world.spawnMany(2, Health)]) {
      expect(world.get(it, Health)).toEqual({ now: 100, hurt: false });
    }
  });
});

test("the last of a walk's changes wins, and all queries agree", () => {
  const world = new World();
  const [had, lacked] = [world.spawn(Position, Health({ now: 1 })), world.spawn(Position)];
  world.query(Position).each((_, entity) => {
    if (entity === had) world.remove(had, Health);
    world.add(entity, Health);
    if (entity === lacked) world.remove(lacked, Health);
  });
  expect([...world.query(Health)]).toEqual([had]);
  expect([...world.query(not(Health))]).toEqual([lacked]);
  expect(world.get(had, Health.now)).toBe(100);
});

test.each([31, 32, 33, 64, 65, 300])("none of %i components is mistaken for another", (count) => {
  const world = new World();
  const all = Array.from({ length: count }, (_, i) => component(`C${i}`, { value: t.i32() }));
  const singles = all.map((it, value) => world.spawn(it({ value })));
  const everything = world.spawn(...all.map((it, i) => it({ value: 1000 + i })));
  all.forEach((it, i) => {
    expect(sorted(world.query(it))).toEqual([singles[i], everything]);
    expect(world.query(not(it)).count).toBe(count - 1);
    expect([world.get(singles[i], it.value), world.get(everything, it.value)]).toEqual([
      i,
      1000 + i,
    ]);
  });
});

test("queries of only not, and of or with an unused component, follow every change", () => {
  const world = new World();
  const Unused = tag("Unused");
  const [lacking, either] = [
    world.query(not(Position)),
    world.query(or(Position, Velocity, Unused)),
  ];
  const entities = [];
  const changes = [
    () => entities.push(world.spawn(), world.spawn(Position), world.spawn(Velocity)),
    () => world.add(entities[0], Position),
    () => world.remove(entities[1], Position),
    () => world.despawn(entities[2]),
    () => world.add(entities[1], Unused),
  ];
  for (const change of changes) {
    change();
    const alive = entities.filter((it) => world.isAlive(it));
    const hasAny = (entity) => [Position, Velocity, Unused].some((it) => world.has(entity, it));
    expect(sorted(lacking)).toEqual(alive.filter((it) => !world.has(it, Position)));
    expect(sorted(either)).toEqual(alive.filter(hasAny));
  }
});

test("despawning every entity from inside the walk visits each once", () => {
  const world = new World();
  const entities = [...world.spawnMany(500, Position), ...world.spawnMany(500, Position, Frozen)];
  const visited = [];
  world.query(Position).each((_, entity) => {
    visited.push(entity);
    world.despawn(entity);
  });
  expect(sorted(visited)).toEqual(entities);
  expect(world.entityCount).toBe(0);
});

test("two worlds that meet definitions in different orders see nothing of each other", () => {
  const [first, second] = [new World(), new World()];
  const a = first.spawn(Position({ x: 1 }), Velocity({ x: 2 }));
  const b = second.spawn(Velocity({ x: 3 }), Health, Position({ x: 4 }));
  first.query(write(Position)).each((position) => {
    position.x += 10;
  });
  expect([first.get(a, Position.x), first.get(a, Velocity.x)]).toEqual([11, 2]);
  expect([second.get(b, Position.x), second.get(b, Velocity.x)]).toEqual([4, 3]);
  expect(first.definitions()).toEqual([Position, Velocity]);
  first.dispose();
  expect(second.query(Position).count).toBe(1);
});

test("memory levels off under churn that never yields to the event loop", () => {
  const output = runModule(
    `import { component, t, World } from "colonnade";
    const Body = component("Body", { x: t.f64(), y: t.f64() });
    const world = new World();
    const query = world.query(Body);
    function churn(rounds) {
      for (let round = 0; round < rounds; round++) {
        for (let i = 0; i < 10_000; i++) world.spawn(Body({ x: i }));
        world.spawnMany(10_000, Body);
        if (round % 2) world.despawnMany(query);
        else query.each((_, entity) => world.despawn(entity));
        if (round % 10 === 0) gc();
      }
      gc();
      return [world.stats().bytes, process.memoryUsage.rss()];
    }
    console.log(JSON.stringify([churn(100), churn(400)]));`,
    // The young generation would grow by 16 MB at a moment of V8's choosing.
    ["--expose-gc", "--max-semi-space-size=1"],
  );
  const [[earlyBytes, earlyResident], [lateBytes, lateResident]] = JSON.parse(output);
  expect(lateBytes).toBe(earlyBytes);
  // Leaking even eight bytes for each of the later spawns would take 64 MB.
  expect(lateResident - earlyResident).toBeLessThan(32e6);
});

test("a bundle that is used again keeps its own values, after others like it and after an observer comes", () => {
  const world = new World();
  const [first, second] = [Position({ x: 1 }), Position({ x: 2 })];
  const order = [first, first, second, second, second, first, second, second];
  const entities = order.map((bundle) => world.spawn(bundle));
  const heard = [];
  world.on("add", Position, (entity) => heard.push(entity));
  const late = world.spawn(second);
  expect([[...world.gather(entities, Position.x)], heard]).toEqual([
    [1, 1, 2, 2, 2, 1, 2, 2],
    [late],
  ]);
});

test.each([
  [Promise.resolve(), "a Promise"],
  [new Map(), "a Map"],
  [new Int8Array(2), "an Int8Array of 2"],
  [new DataView(new ArrayBuffer(2)), "a DataView"],
  [{}, "an object"],
])("a message says what was given in the place of a bundle: %s", (given, words) => {
  refusal(() => new World().spawn(given), "INVALID_ARGUMENT", new RegExp(`but got ${words}$`));
});
