import {
  added,
  changed,
  component,
  event,
  not,
  or,
  removed,
  singleton,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { isNative } from "../support/hosts.js";

function taken(reader) {
  const entities = [];
  reader.each((...given) => entities.push(given.at(-1)));
  return entities;
}

function caughtUp(world, ...terms) {
  const reader = world.reader(...terms);
  taken(reader);
  return reader;
}

const bump = (position) => {
  if (position.x === 1) position.y++;
  else position.y += 0;
};
const WAYS = {
  set: (world, entity) => world.set(entity, Position.y, 1),
  add: (world, entity) => world.add(entity, Position({ y: 1 })),
  addMany: (world, entity) => world.addMany([entity], Position({ y: 1 }), Frozen),
  cursor: (world, entity) => world.cursor(write(Position)).at(entity).y++,
  scatter: (world, entity) => world.scatter([entity], Position.y, [1]),
  each: (world) => world.query(write(Position)).each(bump),
  sorted: (world) => world.query(write(Position)).sortBy(Position.x).each(bump),
  chunks: (world) => world.query(write(Position)).chunks(({ y }) => y[2500]++),
  kernel: (world) =>
    world.runSystem(system({ name: "bump", query: [write(Position)], kernel: bump })),
  buffer(world) {
    const [{ columns }] = world.store.tables();
    new Float32Array(world.store.buffer(0), columns[1].byteOffset)[2500]++;
  },
};

test.each(Object.keys(WAYS).filter((it) => isNative || it !== "buffer"))(
  "a write by %s is found, even if its row moves first",
  (way) => {
    const moves = [
      () => {},
      (world, entity) => world.add(entity, Velocity),
      (world, entity) =>
        world.despawnMany(
          world
            .query(Position)
            .entities()
            .filter((it) => it !== entity),
        ),
      (world) => world.compact(),
    ];
    for (const move of moves) {
      const world = new World();
      const entity = world.spawnMany(5000, Position)[2500];
      world.set(entity, Position.x, 1);
      const reader = caughtUp(world, changed(Position));
      WAYS[way](world, entity);
      move(world, entity);
      expect([taken(reader), taken(reader)]).toEqual([[entity], []]);
    }
  },
);

test("moving between tables, the same value, a value put back and another NaN are no change", () => {
  const Hurt = tag("Hurt");
  const world = new World();
  const entity = world.spawn(Position({ x: 1, y: Number.NaN }));
  const reader = caughtUp(world, changed(Position), not(Hurt));
  world.add(entity, Hurt);
  expect(taken(reader)).toEqual([]);
  world.remove(entity, Hurt);
  expect(taken(reader)).toEqual([]);
  world.add(entity, Hurt);
  world.remove(entity, Hurt);
  world.set(entity, Position.x, 2);
  world.set(entity, Position.x, 1);
  world
    .query(write(Position))
    .chunks(({ y }) => new Int32Array(y.buffer, y.byteOffset, 1).fill(-1));
  expect(taken(reader)).toEqual([]);
  world.set(entity, Position.x, 0);
  taken(reader);
  world.set(entity, Position.x, -0);
  expect(taken(reader)).toEqual([entity]);
});

test("text, lists and buffers are compared by value", () => {
  const Bag = component("Bag", {
    label: t.string(8),
    items: t.array(t.f32(), 3),
    heat: t.buffer(t.u8(), 2),
  });
  const world = new World();
  const entity = world.spawn(Bag({ label: "a", items: [1] }));
  const [reader, bag] = [caughtUp(world, changed(Bag)), world.accessor(entity, write(Bag))];
  bag.label = "longer";
  bag.label = "a";
  bag.items.push(2);
  bag.items.pop();
  expect(reader.count).toBe(0);
  for (const change of [() => bag.items.push(0), () => bag.heat[1]++]) {
    change();
    expect(taken(reader)).toEqual([entity]);
  }
});

test("readers before the writer and at a fifth of its rate each see every change once", () => {
  const world = new World();
  const entities = world.spawnMany(20, Health);
  const seen = { early: [], slow: [] };
  const query = [changed(Health)];
  const early = system({ name: "early", query, each: ({ entity }) => seen.early.push(entity) });
  const writer = system({
    name: "writer",
    run: ({ tick }) => world.set(entities[tick], Health.now, 1),
  });
  function slow(context) {
    if (context.tick % 5 === 4) context.query.each((entity) => seen.slow.push(entity));
  }
  world.addSystems(early, writer, system({ name: "slow", query, run: slow }));
  for (let tick = 0; tick < 20; tick++) world.step();
  expect(seen.early).toEqual([...entities, ...entities.subarray(0, 19)]);
  expect(seen.slow).toEqual([...entities, ...entities.subarray(5)]);
});

test("values are compared after each kernel, so one that undoes another hides nothing", () => {
  const world = new World();
  const entity = world.spawn(Position);
  const shift = (by) =>
    system({
      name: `by ${by}`,
      query: [write(Position)],
      uses: { by },
      kernel: (p, { by }) => (p.x += by),
    });
  world.addSystems(shift(1), shift(-1));
  world.step();
  const reader = caughtUp(world, changed(Position));
  world.step();
  expect(taken(reader)).toEqual([entity]);
});

test("a kernel takes change terms, and the last value of what was removed", () => {
  const world = new World();
  const [a, b, c] = world.spawnMany(3, Position, Health({ now: 7 }));
  world.addSystems(
    system({ name: "count", query: [write(Position), changed(Health)], kernel: (p) => p.x++ }),
    system({
      name: "mourn",
      query: [write(Position), removed(Health)],
      kernel: (p, last) => (p.y += last.now),
    }),
  );
  world.step();
  world.set(a, Health.now, 1);
  world.remove(b, Health);
  world.despawn(c);
  world.step();
  world.step();
  expect([world.get(a, Position), world.get(b, Position)]).toEqual([
    { x: 2, y: 0 },
    { x: 1, y: 7 },
  ]);
});

test("change terms nest, and chunks passes over the tables without a change", () => {
  const world = new World();
  const [a, b] = [world.spawn(Position, Health), world.spawn(Position, Frozen)];
  const sibling = world.spawn(Position, Health);
  const either = caughtUp(world, or(changed(Health), added(Velocity)));
  const tables = caughtUp(world, changed(Health));
  world.set(a, Health.now, 1);
  world.add(b, Velocity);
  expect([either.has(a), either.has(sibling), taken(either)]).toEqual([true, false, [b, a]]);
  const seen = [];
  for (let pass = 0; pass < 2; pass++) tables.chunks((_, entities) => seen.push(...entities));
  expect(seen).toEqual([a, sibling]);
  refusal(() => world.query(changed(Health)), "INVALID_QUERY", /world\.reader/);
  tables.dispose();
  refusal(() => tables.count, "INVALID_ARGUMENT", /disposed/);
});

test("a reader that is made during a walk sees the rest of that walk's writes", () => {
  const world = new World();
  const entity = world.spawn(Position);
  let reader;
  world.query(write(Position)).each((position) => {
    reader = caughtUp(world, changed(Position));
    position.x++;
  });
  expect(taken(reader)).toEqual([entity]);
});

test("a singleton that has changed selects every entity", () => {
  const Wind = singleton("Wind", ["speed"]);
  const world = new World();
  const entities = [...world.spawnMany(2, Position)];
  const reader = caughtUp(world, changed(Wind), Position);
  world.set(Wind.speed, 0);
  expect(taken(reader)).toEqual([]);
  world.set(Wind.speed, 3);
  expect([taken(reader), taken(reader)]).toEqual([entities, []]);
});

const Said = event("Said", { text: t.string(8), loud: t.bool().default(true) });

test("each reader sees each later event once, in order, even after its callback throws", () => {
  const Ping = event("Ping");
  const world = new World();
  world.emit(Said, { text: "unheard" });
  const [first, second, pings] = [world.reader(Said), world.reader(Said), world.reader(Ping)];
  world.spawn();
  world.query().each(() => {
    for (const text of ["a", "b"]) world.emit(Said, { text });
    world.emit(Ping);
    expect([first.count, pings.count]).toEqual([2, 1]);
  });
  expect(() => first.each(() => JSON.parse("{"))).toThrow(SyntaxError);
  world.emit(Said, { text: "c", loud: false });
  expect(taken(first).map(({ text }) => text)).toEqual(["b", "c"]);
  expect(taken(second).map(({ loud }) => loud)).toEqual([true, true, false]);
  expect([taken(first), taken(pings)]).toEqual([[], [{}]]);
  refusal(() => world.emit(Said, { text: "much too long" }), "INVALID_VALUE");
});

test("a reader that falls past the retention is told once, and others lose nothing", () => {
  const world = new World({ retention: 10 });
  const [slow, quick, removals] = [
    world.reader(Said),
    world.reader(Said),
    world.reader(removed(Health)),
  ];
  let heard = 0;
  for (let i = 0; i < 12; i++) {
    world.emit(Said, { text: `${i}` });
    world.despawn(world.spawn(Health));
    heard += taken(quick).length;
  }
  refusal(() => taken(slow), "READER_OVERFLOW", /Said.*10 were dropped/);
  refusal(() => taken(removals), "READER_OVERFLOW", /Health/);
  expect([heard, taken(slow).map(({ text }) => text), taken(removals).length]).toEqual([
    12,
    ["10", "11"],
    2,
  ]);
});
