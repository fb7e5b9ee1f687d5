import { and, has, not, optional, or, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, sorted, Velocity } from "../support/fixtures.js";

test("only data terms give arguments, in the order written", () => {
  const world = new World();
  const healthy = world.spawn(Position({ x: 1 }), Velocity, Health({ now: 2 }), Frozen);
  const plain = world.spawn(Position({ x: 3 }), Velocity, Frozen);
  const query = world.query(Frozen, optional(write(Health)), has(Velocity), Position);
  const seen = [];
  query.each((health, position, entity, ...rest) => {
    if (health) health.now++;
    seen.push([health?.now ?? health, position.x, entity, rest.length]);
  });
  query.chunks((health, position, count, entities) => {
    seen.push([health?.now[0] ?? health, position.x[0], ...entities, count - 1]);
  });
  const rows = [
    [3, 1, healthy, 0],
    [null, 3, plain, 0],
  ];
  expect(seen).toEqual([...rows, ...rows]);
});

test("a query is cached by its structure", () => {
  const world = new World();
  const query = world.query(Position, not(Frozen, Health));
  expect(world.query(not(Health, Frozen), Position)).toBe(query);
  expect(world.query(Position).not(Frozen, Health)).toBe(query);
  expect(world.query(write(Position), not(Frozen, Health))).not.toBe(query);
});

test("derived queries narrow their parent", () => {
  const world = new World();
  const [a, b, c] = [[Velocity], [Health], [Health, Frozen]].map((it) =>
    world.spawn(Position, ...it),
  );
  world.spawn(Velocity);
  const query = world.query(Position);
  expect(sorted(query.or(Velocity, Frozen))).toEqual([a, c]);
  expect(sorted(query.not(and(Health, Frozen)))).toEqual([a, b]);
  const seen = [];
  query.and(Health, Frozen).each((_, health, entity) => seen.push(health.now, entity));
  expect(seen).toEqual([100, c]);
});

test("walk order follows from names, not from when tables were made", () => {
  const kinds = [[Velocity], [Frozen], [], [Health, Velocity]];
  const orders = [kinds, kinds.toReversed()].map((order) => {
    const world = new World();
    for (const kind of order) world.spawn(Position({ x: kinds.indexOf(kind) }), ...kind);
    return [...world.gather(world.query(Position), Position.x)];
  });
  expect(orders).toEqual([
    [1, 3, 2, 0],
    [1, 3, 2, 0],
  ]);
});

test("for…of is no walk, and passes over entities that have died", () => {
  const world = new World();
  const [a, b, c] = world.spawnMany(3, Position);
  const seen = [];
  for (const entity of world.query(Position)) {
    world.despawn(b);
    world.spawn(Position);
    seen.push(entity, world.isAlive(b));
  }
  expect(seen).toEqual([a, false, c, false]);
});

test("bad terms are refused", () => {
  const world = new World();
  const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, Frozen);
  const cases = [
    [() => world.query(Position({ x: 1 })), /a bundle of Position/],
    [() => world.query([Position]), /an array/],
    [() => world.query(Position.x), /the field Position\.x/],
    [() => world.query(Position, write(Position)), /Position twice/],
    [() => write(Frozen), /the tag Frozen/],
    [() => write(optional(Position)), /optional\(Position\)/],
    [() => not(write(Position)), /write\(Position\)/],
    [() => or(), /got none/],
    [() => nest(100, (term) => not(term)), /64 deep/],
    [() => nest(40, (term) => or(term, term)), /4096 terms/],
  ];
  for (const [make, message] of cases) refusal(make, "INVALID_QUERY", message);
  refusal(() => world.query().each(), "INVALID_ARGUMENT", /function/);
});
