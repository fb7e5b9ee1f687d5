import { system, World, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

/** Calls `visit` inside a walk. */
function inWalk(world, visit) {
  const host = world.spawn(Frozen);
  world.query(Frozen).each((entity) => entity === host && visit());
}

test("a spawn in a walk is alive at once, and a set joins the queue", () => {
  const world = new World();
  let entity;
  inWalk(world, () => {
    entity = world.spawn(Position({ x: 1 }));
    world.set(entity, Position.y, 2);
    expect([world.isAlive(entity), world.has(entity, Position)]).toEqual([true, false]);
    refusal(() => world.get(entity, Position), "MISSING_COMPONENT", /once the iteration has ended/);
    refusal(() => world.set(entity, Health.now, 1), "MISSING_COMPONENT");
    refusal(() => world.insert(entity, Position), "ALREADY_PRESENT");
  });
  expect(world.get(entity, Position)).toEqual({ x: 1, y: 2 });
});

test("columns stay valid however much a walk spawns", () => {
  const world = new World();
  const entity = world.spawn(Position);
  world.query(write(Position)).chunks((position) => {
    world.spawnMany(50_000, Position);
    position.x[0] = 5;
  });
  expect([world.get(entity, Position.x), world.entityCount]).toEqual([5, 50_001]);
});

test("deferred callbacks run in their place among the changes, outside the walk", () => {
  const world = new World();
  const seen = [];
  const count = () => seen.push(world.query(Position).count);
  inWalk(world, () => {
    world.defer(count);
    world.spawn(Position);
    world.defer(() => {
      world.spawn(Position);
      world.compact();
      count();
    });
    world.spawn(Position);
    count();
  });
  world.defer(count);
  expect(seen).toEqual([0, 0, 2, 3]);
});

test("a deferred callback's changes to an entity whose spawn comes later are kept", () => {
  const world = new World();
  let entity;
  inWalk(world, () => {
    world.defer(() => {
      world.add(entity, Health);
      world.set(entity, Health.now, 1);
      inWalk(world, () => world.addMany([entity], Velocity));
      world.set(entity, Position.x, 2);
    });
    entity = world.spawn(Position);
  });
  const values = [Health.now, Position.x, Velocity.x].map((field) => world.get(entity, field));
  expect(values).toEqual([1, 2, 0]);
  checkInvariants(world);
});

test("an exception ends the walk, its changes are applied, and the first error is thrown", () => {
  const world = new World();
  const fail = (message) => () => {
    throw new Error(message);
  };
  const queueFailure = () => {
    world.defer(fail("deferred"));
    world.spawn(Position);
  };
  expect(() => inWalk(world, queueFailure)).toThrow("deferred");
  expect(() => inWalk(world, () => fail("callback")(queueFailure()))).toThrow("callback");
  expect(world.query(Position).count).toBe(2);
  expect(world.has(world.spawn(Health), Health)).toBe(true);
});

test.each(["step", "clear", "compact"])("a walk refuses %s", (call) => {
  const world = new World();
  refusal(() => inWalk(world, () => world[call]()), "NOT_ALLOWED_NOW", call);
  expect([world.tick, world.entityCount]).toEqual([0, 1]);
});

test.each([true, false])(
  "a walk's accessors refuse what the types refuse (checks: %s)",
  (checks) => {
    const world = new World({ checks });
    world.spawn(Position, Velocity);
    const walk = (visit) => () => world.query(write(Position), Velocity).each(visit);
    refusal(
      walk((_, velocity) => velocity.x++),
      "READ_ONLY",
      /Velocity\.x/,
    );
    refusal(
      walk((position) => position.z),
      "UNKNOWN_FIELD",
    );
    refusal(
      walk((position) => Object.assign(position, { x: undefined })),
      "INVALID_VALUE",
    );
  },
);

describe("with checks", () => {
  test("an accessor that is kept past its walk is an error", () => {
    const world = new World({ checks: true });
    world.spawn(Position);
    let kept;
    world.query(Position).each((position) => {
      kept = position;
    });
    refusal(() => kept.x, "STALE_ACCESSOR");
  });

  test("a write to a read-only column is an error and is taken back", () => {
    const world = new World({ checks: true });
    const entity = world.spawn(Position({ y: 1 }));
    const query = world.query(Position);
    refusal(() => query.chunks((position) => position.y.fill(2)), "READ_ONLY", /Position\.y/);
    refusal(() => query.chunks((_, __, entities) => entities.fill(0)), "READ_ONLY", /entities/);
    expect([world.get(entity, Position.y), query.first]).toEqual([1, entity]);
  });

  test("a write by other means during a read-only walk is not", () => {
    const world = new World({ checks: true });
    const entity = world.spawn(Position);
    const accessor = world.accessor(entity, write(Position));
    const means = [
      (x) => world.set(entity, Position.x, x),
      (x) => world.set(entity, Position, { x }),
      (x) => world.scatter([entity], Position.x, [x]),
      (x) => Object.assign(accessor, { x }),
      (x) => world.query(write(Position)).chunks((position) => position.x.fill(x)),
    ];
    means.forEach((writeX, at) => {
      world.query(Position).chunks(() => writeX(at + 1));
      expect(accessor.x).toBe(at + 1);
    });
  });
});

test("a busy table's own chunk loop follows it through growth, and serves no other table", () => {
  const worlds = [1, 2].map(() => new World({ checks: false }));
  const first = worlds.map((world, at) =>
    world.spawnMany(20_000, Position, Velocity({ x: at + 1 })),
  );
  const move = (position, velocity, count) => {
    for (let row = 0; row < count; row++) position.x[row] += velocity.x[row];
  };
  for (let tick = 0; tick < 300; tick++) {
    for (const world of worlds) {
      if (tick === 150) world.spawnMany(20_000, Position, Velocity({ x: 1 }));
      world.query(write(Position), Velocity).chunks(move);
    }
  }
  const distinct = (world, entities) => [...new Set(world.gather(entities, Position.x))];
  expect(worlds.map((world, at) => distinct(world, first[at]))).toEqual([[300], [600]]);
  expect(distinct(worlds[0], worlds[0].query())).toEqual([300, 150]);
});

test.each([
  "(p, entity) => seen.push(entity)",
  "({ x }, entity) => seen.push(entity)",
  "(...all) => seen.push(all[1])",
  "(p, ...[entity]) => seen.push(entity)",
  "(p, entity = 0) => seen.push(entity)",
  "(p /* ) */, entity) => seen.push(entity)",
  "(p, сущность) => seen.push(сущность)",
  "function (p) { seen.push(arguments[1]) }",
  "((p, entity) => seen.push(entity)).bind(null)",
  "new Proxy((p) => p, { apply: (_, __, all) => seen.push(all[1]) })",
  "({ '(p)'(p, entity) { seen.push(entity) } })['(p)']",
])("%s is told its entity, by a query and by a system", (source) => {
  const world = new World();
  const [entities, seen] = [[...world.spawnMany(2, Position)], []];
  const callback = (push) => new Function("seen", `return ${source}`)({ push });
  world.query(Position).each(callback((entity) => seen.push(entity)));
  const each = callback((context) => seen.push(context.entity));
  world.runSystem(system({ name: "subject", query: [Position], each }));
  expect(seen).toEqual([...entities, ...entities]);
});
