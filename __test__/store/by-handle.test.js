import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import { World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";

test("get fills out, tryGet gives undefined, and errors name the entity and component", () => {
  const world = new World();
  const entity = world.spawn(Position({ x: 1, y: 2 }));
  const out = {};
  expect(world.get(entity, Position, out)).toBe(out);
  expect(out).toEqual({ x: 1, y: 2 });
  expect([world.tryGet(entity, Health), world.tryGet(entity, Health.now)]).toEqual([
    undefined,
    undefined,
  ]);
  refusal(() => world.get(entity, Health), "MISSING_COMPONENT", `entity ${entity} has no Health`);
  refusal(() => world.get(entity, Frozen), "INVALID_ARGUMENT", /the tag Frozen/);
  refusal(() => world.get(entity, Position.z), "INVALID_ARGUMENT", /undefined/);
  refusal(() => world.set(entity, Position, { x: 5, y: "2" }), "INVALID_VALUE");
  refusal(() => world.set(entity, Position.x, null), "INVALID_VALUE");
  expect(world.get(entity, Position)).toEqual({ x: 1, y: 2 });
});

test("no number but the handle itself is alive", () => {
  const world = new World();
  const [entity, freed] = world.spawnMany(2, Position);
  world.despawn(freed);
  const nearMisses = [0, 1, 5, entity + 0.25, entity + 2 ** 32, -entity, 1 - 2 * 2 ** 24, 2 ** 53];
  for (const other of [...nearMisses, freed + 2 ** 24, Number.NaN, Number.POSITIVE_INFINITY]) {
    expect([world.isAlive(other), world.has(other, Position)]).toEqual([false, false]);
    refusal(() => world.get(other, Position), "DEAD_ENTITY");
    refusal(() => world.gather([other], Position.x), "DEAD_ENTITY");
    world.despawnMany([other]);
    world.despawn(other);
  }
  for (const other of [undefined, null, `${entity}`, BigInt(entity), [entity], Symbol()]) {
    expect(world.isAlive(other)).toBe(false);
    refusal(() => world.despawn(other), "INVALID_ARGUMENT");
    refusal(() => world.despawnMany([other]), "INVALID_ARGUMENT");
  }
  expect(world.entityCount).toBe(1);
});

test("handles stay exact past 32 bits", () => {
  const world = new World();
  for (let round = 0; round < 600; round++) world.despawn(world.spawn());
  const entity = world.spawn(Position({ x: 3 }));
  expect(entity).toBe(601 * 2 ** 24);
  expect([...world.query(Position)]).toEqual([entity]);
  expect([...world.gather([entity], Position.x)]).toEqual([3]);
  expect(world.isAlive(entity - 2 ** 32)).toBe(false);
  refusal(() => world.despawnMany(Uint32Array.of(entity)), "INVALID_ARGUMENT", /Float64Array/);
});

test("an accessor follows its entity through moves, growth and compaction, until it dies", () => {
  const world = new World();
  const [first, entity] = world.spawnMany(2, Position);
  const position = world.accessor(entity, write(Position));
  const disturbances = [
    () => world.despawn(first),
    () => world.add(entity, Velocity),
    () => world.spawnMany(10_000, Position, Velocity),
    () => world.compact(),
  ];
  disturbances.forEach((disturb, at) => {
    disturb();
    position.x++;
    expect(world.get(entity, Position.x)).toBe(at + 1);
  });
  world.add(entity, Position({ y: 8 }));
  expect([inspect(position), JSON.stringify(position)]).toEqual([
    "{ x: 4, y: 8 }",
    '{"x":4,"y":8}',
  ]);
  world.despawn(entity);
  refusal(() => position.x, "DEAD_ENTITY");
});

test("a cursor reuses one accessor, which refuses what the types refuse", () => {
  const world = new World({ checks: false });
  const [a, b] = [world.spawn(Position({ x: 1 })), world.spawn(Position({ x: 2 }), Frozen)];
  const cursor = world.cursor(Position);
  expect(cursor.at(a) === cursor.at(b)).toBe(true);
  expect([cursor.at(a).x, cursor.at(b).x]).toEqual([1, 2]);
  refusal(() => cursor.at(world.spawn()), "MISSING_COMPONENT");
  refusal(() => Object.assign(cursor.at(a), { x: 0 }), "READ_ONLY", /write\(Position\)/);
  const writable = world.accessor(a, write(Position));
  refusal(() => Object.assign(writable, { z: 0 }), "UNKNOWN_FIELD");
  refusal(() => writable.z, "UNKNOWN_FIELD");
  refusal(() => Object.assign(writable, { x: "0" }), "INVALID_VALUE");
});

test("gather and scatter take lists and arrays of every kind", () => {
  const world = new World();
  const entities = [world.spawn(Health), world.spawn(Health, Frozen), world.spawn(Health)];
  const shared = new Float64Array(new SharedArrayBuffer(24));
  shared.set(entities);
  const foreign = runInNewContext(`Float64Array.of(${entities})`);
  const offset = Float64Array.of(0, ...entities).subarray(1);
  [entities, new Set(entities), shared, foreign, offset].forEach((list, at) => {
    world.scatter(list, Health.now, Int8Array.of(at, 2, -3));
    expect(world.gather(list, Health.now)).toEqual(Int32Array.of(at, 2, -3));
  });
  expect(world.gather(entities, Health.now, new Float64Array(4))).toEqual(
    Float64Array.of(4, 2, -3, 0),
  );
  world.scatter(entities, Health.hurt, [true, false, true]);
  expect(world.gather(entities, Health.hurt)).toEqual(Uint8Array.of(1, 0, 1));
  expect(world.gather([], Health.now)).toHaveLength(0);
  refusal(
    () => world.gather(entities, Health.now, new Int32Array(2)),
    "INVALID_ARGUMENT",
    /2 elements/,
  );
  refusal(() => world.scatter(entities, Health.now, [1]), "INVALID_ARGUMENT", /1 elements/);
  refusal(() => world.despawnMany(new World().query()), "INVALID_ARGUMENT", /another world/);
});

test("a refused scatter writes nothing, even to an entity that it lists twice", () => {
  const world = new World();
  const entity = world.spawn(Health);
  const list = [entity, entity, world.spawn()];
  refusal(() => world.scatter(list, Health.now, [1, 2, 3]), "MISSING_COMPONENT", /Health/);
  refusal(() => world.scatter([entity, entity], Health.now, [1, "2"]), "INVALID_VALUE");
  expect(world.get(entity, Health.now)).toBe(100);
});

test("a column can be the values of a scatter into itself", () => {
  const world = new World();
  const entities = [1, 2, 3].map((now) => world.spawn(Health({ now })));
  world.query(Health).chunks((health) => {
    world.scatter(entities.toReversed(), Health.now, health.now);
  });
  expect([...world.gather(entities, Health.now)]).toEqual([3, 2, 1]);
});
