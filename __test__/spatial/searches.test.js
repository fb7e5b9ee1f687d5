import { changed, component, spatialIndex, t, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../support/fixtures.js";

const Grid = spatialIndex("Grid", { position: Position, cellSize: 4 });

test("ties go by entity index, whatever the tables and generations", () => {
  const world = new World();
  world.despawn(world.spawn());
  const entities = Array.from({ length: 5 }, () => world.spawn(Position({ x: 1 })));
  world.add(entities[1], Frozen);
  world.add(entities[3], Health);
  const grid = world.spatial(Grid);
  expect(grid.within(0, 0, 1)).toEqual(entities);
  expect(grid.nearest(0, 0, 1)).toBe(entities[0]);
  expect(grid.raycast(0, 0, 2, 0, 1, { except: entities[0] })).toEqual({
    entity: entities[1],
    distance: 1,
  });
});

test("a where is asked about each entity once, nearest first, and may search too", () => {
  const world = new World();
  const entities = Array.from({ length: 200 }, (_, x) => world.spawn(Position({ x })));
  const grid = world.spatial(Grid);
  const asked = [];
  const where = (entity) => asked.push(entity) === grid.count(0, 0, 149);
  expect(grid.nearest(0, 0, Infinity, { where })).toBe(entities[149]);
  expect(asked).toEqual(entities.slice(0, 150));
});

test("numbers that describe no place find nothing", () => {
  const world = new World();
  world.spawn(Position);
  const grid = world.spatial(Grid);
  expect(grid.count(0, 0, 0, { except: null })).toBe(1);
  expect([grid.count(NaN, 0, 1), grid.count(0, 0, -1), grid.count(0, 0, NaN)]).toEqual([0, 0, 0]);
  expect(grid.nearest(Infinity, 0, Infinity)).toBe(null);
  expect(grid.raycast(0, 0, 0, 0, 1)).toBe(null);
  expect(grid.inBox(1, 1, -1, -1)).toEqual([]);
});

test("a wrong search is refused", () => {
  const world = new World();
  const grid = world.spatial(Grid);
  const refused = (search, message) => refusal(search, "INVALID_ARGUMENT", message);
  refused(() => grid.within(0, 0, 0, 1), /Grid is 2D, so within takes 3 numbers/);
  refused(() => grid.raycast(0, 0, 1, 0), /raycast takes 5 numbers/);
  refused(() => grid.count(0, "0", 1), /\(0, "0", 1\)/);
  refused(() => grid.nearest(0, 0, 1, { exclude: 1 }), /no option "exclude"/);
  refused(() => grid.inBox(0, 0, 1, 1, { where: true }), /where must be a function/);
  refused(() => grid.pairs(1, { except: "me" }), /except must be an entity/);
  refused(() => world.spatial(Position), /expected a spatial index/);
  world.spawnMany(3000, Position);
  refused(() => grid.pairs(), /over 4194304 pairs/);
  const twin = spatialIndex("Grid", { position: Position, cellSize: 77 });
  refusal(() => world.spatial(twin), "DUPLICATE_NAME", /Grid/);
  world.dispose();
  refusal(() => grid.count(0, 0, 1), "WORLD_DISPOSED");
});

test.each([
  [{ position: Health }, /position of the spatial index Bad/],
  [{ position: component("Flags", { x: t.f32(), y: t.bool() }) }, /number fields/],
  [{ cellSize: 0 }, /cellSize/],
  [{ cellSize: Infinity }, /cellSize/],
  [{ radius: 5 }, /radius/],
  [{ radius: Health.hurt }, /Health.hurt/],
  [{ filter: Frozen }, /list of terms/],
  [{ filter: [write(Health)] }, /write\(Health\)/],
  [{ filter: [changed(Health)] }, /added or changed/],
])("a wrong definition is refused: %#", (wrong, message) => {
  const define = () => spatialIndex("Bad", { position: Position, cellSize: 1, ...wrong });
  refusal(define, "INVALID_DEFINITION", message);
});
