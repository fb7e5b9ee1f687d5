import { ANY, ChildOf, describe, not, singleton, system, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

test("a removal observer that removes more of a dying entity leaves it in no query", () => {
  const world = new World();
  const entity = world.spawn(Position({ x: 4 }), Health);
  const seen = [];
  world.on("remove", Health, (it) => {
    world.remove(it, Position);
    world.add(it, Velocity);
    seen.push(world.get(it, Position.x));
  });
  world.despawn(entity);
  expect([seen, world.query().count, world.query(Velocity).count]).toEqual([[4], 0, 0]);
  checkInvariants(world);
});

test("an add observer that despawns the new entity leaves the caller a dead handle", () => {
  const world = new World();
  const bystander = world.spawn(Position({ x: 1 }));
  world.on("add", Position, (entity) => world.despawn(entity));
  const spawned = [world.spawn(Position({ x: 2 })), ...world.spawnMany(3, Position)];
  expect(spawned.some((entity) => world.isAlive(entity))).toBe(false);
  expect([world.get(bystander, Position.x), world.entityCount]).toEqual([1, 1]);
  checkInvariants(world);
});

test("observers fire in the order of registration, and their changes in rounds", () => {
  const world = new World();
  const log = [];
  world.on("add", Position, (entity) => {
    world.add(entity, Frozen);
    log.push(`position, frozen: ${world.has(entity, Frozen)}`);
  });
  world.on("add", Frozen, () => log.push("frozen"));
  const stop = world.on("add", ANY, (_, definition) =>
    log.push(`any ${describe(definition).name}`),
  );
  world.on("add", Health, () => log.push("health"));
  world.spawn(Health, Position);
  expect(log.splice(0)).toEqual([
    "position, frozen: false",
    "any Health",
    "any Position",
    "health",
    "frozen",
    "any Frozen",
  ]);
  stop();
  stop();
  world.spawn(Health, Velocity);
  expect(log).toEqual(["health"]);
});

test("change fires after the system that wrote, and for other writes at a step or flush", () => {
  const Score = singleton("Score", ["points"]);
  const world = new World();
  const log = [];
  world.on("change", ANY, (_, definition) => log.push(describe(definition).name));
  world.on("change", Score, () => log.push("score"));
  const entity = world.spawn(Position, Health);
  world.addSystems(
    system({ name: "move", query: [write(Position)], kernel: (p) => p.x++ }),
    system({ name: "later", run: () => log.push("later") }),
  );
  world.set(entity, Health.now, 1);
  expect(log).toEqual([]);
  world.step();
  world.singleton(Score).points++;
  world.flush();
  expect(log).toEqual(["Health", "Position", "later", "score"]);
});

test("enter and exit follow a query through every path, with existing at both ends", () => {
  const world = new World();
  const [old, parent] = [world.spawn(Position), world.spawn(Frozen)];
  const members = new Set();
  const query = world.query(not(Frozen));
  world.on("enter", query, (entity) => members.add(entity), { existing: true });
  const stop = world.on("exit", query, (entity) => members.delete(entity), { existing: true });
  const changes = [
    () => world.spawn(),
    () => world.spawnMany(2, ChildOf(parent)),
    () => world.disable(old),
    () => world.enable(old),
    () => world.addMany([old, old], Frozen),
    () => world.despawn(parent),
    () => world.clear(),
    () => world.space("room").spawn(),
  ];
  for (const change of changes) {
    change();
    expect(members).toEqual(new Set(query));
  }
  stop();
  expect([members.size, query.count]).toEqual([0, 1]);
});

test("an observer of one entity hears of no other, not even the next in its slot", () => {
  const world = new World();
  const [entity, other] = world.spawnMany(2, Position);
  const log = [];
  for (const event of ["disable", "enable"])
    world.on(event, Position, () => log.push(event), { entity });
  world.on("disable", Health, () => log.push("lacks it"));
  world.on("despawn", entity, () => log.push(world.has(entity, Position)));
  for (const it of [other, entity])
    for (const call of ["disable", "disable", "enable", "despawn"]) world[call](it);
  for (const heir of world.spawnMany(2, Position)) world.disable(heir);
  expect(log).toEqual(["disable", "enable", true]);
  refusal(() => world.on("despawn", entity, () => {}), "DEAD_ENTITY");
});

test("an observer that throws stops neither the change nor the other observers", () => {
  const world = new World();
  const cause = new Error("no luck");
  world.on("add", Health, function fragile() {
    throw cause;
  });
  world.on("add", Health, (entity) => world.add(entity, Frozen));
  expect(
    refusal(
      () => world.spawn(Health),
      "OBSERVER_FAILED",
      /fragile of "add" on the component Health threw: no luck/,
    ).cause,
  ).toBe(cause);
  expect(world.query(Health, Frozen).count).toBe(1);
  expect(world.has(world.spawn(Position), Position)).toBe(true);
});

test.each([
  ["undo each other", "add", (world, entity) => world.entity(entity).remove(Health).add(Health)],
  ["multiply", "add", (world) => world.spawnMany(2, Health)],
  ["defer", "add", (world) => world.defer(() => world.spawn(Health))],
  ["keep writing", "change", (world, entity) => world.accessor(entity, write(Health)).now++],
])("observers that %s are stopped and named", (_, event, react) => {
  const world = new World();
  const stop = world.on(event, Health, function restless(entity) {
    react(world, entity);
  });
  world.on(event, Health, function innocent() {});
  const provoke = () => {
    world.set(world.spawn(Health), Health.now, 1);
    world.flush();
  };
  refusal(provoke, "NOT_SETTLED", /restless/);
  stop();
  checkInvariants(world);
  expect(world.has(world.spawn(Health), Health)).toBe(true);
});

test("an observer is not told of a change that is refused, and cannot step", () => {
  const world = new World({ maxBytes: 360 });
  const entity = world.spawn(Position, Health);
  const log = [];
  world.on("remove", Health, () => log.push(refusal(() => world.step(), "NOT_ALLOWED_NOW").code));
  refusal(() => world.remove(entity, Health), "MEMORY_LIMIT");
  expect(log).toEqual([]);
  world.despawn(entity);
  expect(log).toEqual(["NOT_ALLOWED_NOW"]);
});

// Asking every observer about every change would outlast the test's time-out.
test("20,000 observers of one parent each hear of their own children only", () => {
  const world = new World();
  const parents = world.spawnMany(20_000);
  const heard = [];
  for (const parent of parents) {
    world.on("add", ChildOf(parent), (_, target) => heard.push(target === parent));
    world.on("enter", world.query(ChildOf(parent), Frozen), (it) =>
      heard.push(world.target(it, ChildOf) === parent),
    );
  }
  for (const parent of parents) world.add(world.spawn(ChildOf(parent)), Frozen);
  expect([heard.length, heard.includes(false)]).toEqual([40_000, false]);
});
