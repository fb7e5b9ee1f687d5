import {
  ChildOf,
  changed,
  component,
  includeDisabled,
  spatialIndex,
  system,
  t,
  World,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { mirrorOf } from "../../dist/store/public-store.js";
import { Position } from "../support/fixtures.js";

const Body = component("Body", { radius: t.f32() });
const Grid = spatialIndex("Grid", { position: Position, cellSize: 4 });

function setUp(index = Grid) {
  const world = new World();
  const entity = world.spawn(Position, Body);
  const grid = world.spatial(index);
  const isAt = (x) => grid.within(x, 0, 0).includes(entity);
  expect(isAt(0)).toBe(true);
  return { world, entity, grid, isAt };
}

function moveTo9(p) {
  p.x = 9;
}
const mover = (body) => system({ name: "move", query: [write(Position)], [body]: moveTo9 });

describe("outside systems", () => {
  test.each(
    Object.entries({
      set: (world, entity) => world.set(entity, Position.x, 9),
      add: (world, entity) => world.add(entity, Position({ x: 9 })),
      cursor: (world, entity) => moveTo9(world.cursor(write(Position)).at(entity)),
      scatter: (world, entity) => world.scatter([entity], Position.x, [9]),
      each: (world) => world.query(write(Position)).each(moveTo9),
      chunks: (world) => world.query(write(Position)).chunks((p) => p.x.fill(9)),
      kernel: (world) => world.runSystem(mover("kernel")),
      "a JavaScript system": (world) => world.runSystem(mover("each")),
    }),
  )("a write by %s is seen at once", (_, move) => {
    const { world, entity, isAt } = setUp();
    move(world, entity);
    expect([isAt(0), isAt(9)]).toEqual([false, true]);
  });

  test("writes are seen in the middle of a walk, and after it", () => {
    const { world, isAt } = setUp();
    const seen = [];
    world.query(write(Position)).each((p) => {
      for (const x of [1, 2]) {
        p.x = x;
        seen.push(isAt(x));
      }
      p.x = 3;
    });
    expect([...seen, isAt(3)]).toEqual([true, true, true]);
  });

  test("a new radius is seen", () => {
    const options = { position: Position, cellSize: 4, radius: Body.radius };
    const { world, entity, isAt } = setUp(spatialIndex("Sized", options));
    world.set(entity, Body.radius, 50);
    expect([isAt(50), isAt(51)]).toEqual([true, false]);
  });

  test("it follows compact and clear", () => {
    const { world, entity, isAt } = setUp();
    world.remove(entity, Body);
    world.compact();
    expect(isAt(0)).toBe(true);
    world.clear();
    expect(isAt(0)).toBe(false);
  });

  test("a filter may be about a target, or take in disabled entities", () => {
    const world = new World();
    const parent = world.spawn(Position);
    const child = world.spawn(Position, ChildOf(parent));
    const filter = [ChildOf(parent), includeDisabled()];
    const grid = world.spatial(spatialIndex("Kin", { position: Position, cellSize: 1, filter }));
    world.disable(child);
    expect(grid.within(0, 0, 1)).toEqual([child]);
    world.despawn(parent);
    expect(grid.within(0, 0, 1)).toEqual([]);
  });
});

test("a system sees its own start, and the next sees what it did", () => {
  const { world, entity, grid } = setUp();
  const seen = [];
  const look = () => seen.push([grid.count(0, 0, 0), grid.count(9, 0, 0)]);
  function change() {
    world.set(entity, Position.x, 9);
    world.spawn(Position({ x: 9 }));
    look();
  }
  world.addSystems(system({ name: "change", run: change }), system({ name: "look", run: look }));
  world.step();
  expect(seen).toEqual([
    [1, 0],
    [0, 2],
  ]);
});

test("a registered index is as of the start of the first system that asks for it", () => {
  const world = new World();
  const entity = world.spawn(Position);
  world.register(Grid);
  let found;
  function run() {
    world.despawn(entity);
    found = world.spatial(Grid).within(0, 0, 1);
  }
  world.runSystem(system({ name: "ask", run }));
  expect(found).toEqual([entity]);
});

test("the grid is built only when it is searched after a change", () => {
  const { world, entity, isAt } = setUp();
  world.addSystems(mover("each"));
  for (let tick = 0; tick < 5; tick++) world.step();
  expect(isAt(9)).toBe(true);
  world.step();
  world.set(entity, Body.radius, 1);
  world.spawn(Body);
  expect(isAt(9)).toBe(true);
  expect(mirrorOf(world.store).native.buildGrid(0)).toBe(2);
});

test("a search is no comparison: a value put back afterwards has not changed", () => {
  const { world, entity, isAt } = setUp();
  const reader = world.reader(changed(Position));
  reader.each(() => {});
  world.set(entity, Position.x, 9);
  expect(isAt(9)).toBe(true);
  world.set(entity, Position.x, 0);
  const seen = [];
  reader.each((changedEntity) => seen.push(changedEntity));
  expect(seen).toEqual([]);
});
