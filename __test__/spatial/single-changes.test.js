import { component, not, relation, spatialIndex, system, t, tag, World, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { mirrorOf } from "../../dist/store/public-store.js";
import { Health, Position } from "../support/fixtures.js";
import { seeded } from "../support/seeded.js";

const Deep = component("Deep", { x: t.f64(), y: t.f32(), z: t.f32() });
const Loose = component("Loose", { x: t.f64(), y: t.f64() }, { storage: "sparse" });
const Body = component("Body", { radius: t.f32() });
const Hidden = tag("Hidden", { storage: "sparse" });
const Red = tag("Red");
const Follows = relation("Follows");

const INDEXES = {
  "2D": { position: Position },
  "3D with radii": { position: Deep, radius: Body.radius, filter: [not(Red)] },
  "sparse terms": { position: Loose, radius: Body.radius, filter: [not(Hidden), not(Follows)] },
};
/** Each turns a random number into a coordinate, and says how far to search. */
const WORLDS = {
  dense: [(r) => r * 100 - 50, 8],
  "thin, in coarse cells": [(r) => r * 4000, 500],
  "clusters, on axes that wrap": [(r) => Math.floor(r * 3) * 1e5 + ((r * 3) % 1) * 60, 25],
  "between coarse cells and wrapping": [(r) => r ** 2.4 * 9000, 300],
  "crowds at a few points": [(r) => (r < 0.01 ? NaN : Math.floor(r * 3)), 1],
};

const buildsOf = (world) => mirrorOf(world.store).native.buildGrid(0);

describe.each(Object.entries(INDEXES))("%s", (_, options) => {
  test.each(Object.entries(WORLDS))("%s: all is as in a new index", (_, [place, reach]) => {
    const random = seeded(7);
    const { position } = options;
    const axes = position === Deep ? ["x", "y", "z"] : ["x", "y"];
    const define = (name) => spatialIndex(name, { ...options, cellSize: 4 });
    const world = new World();
    const kept = world.spatial(define("Kept"));
    const point = () => axes.map(() => place(random()));
    const at = () => position(Object.fromEntries(point().map((it, axis) => [axes[axis], it])));
    const size = () => (random() < 0.05 ? 30 : 3) * random() - 0.5;
    const spawn = () => world.spawn(at(), Body({ radius: size() }));
    const all = Array.from({ length: 1200 }, spawn);
    const any = () => all[Math.floor(random() * all.length)];
    const take = () => all.splice(Math.floor(random() * all.length), 1)[0];
    let leader = world.spawn();
    const changes = [
      () => all.push(spawn()),
      () => all.push(...world.spawnMany(3, at(), Body)),
      () => world.despawn(take()),
      () => world.despawnMany([take(), take(), take()]),
      () => world.set(any(), position.x, place(random())),
      () => world.set(any(), Body.radius, size()),
      () => (world.cursor(write(position)).at(any()).y = place(random())),
      () => world.add(any(), at()),
      () => world.add(any(), random() < 0.5 ? Red : Hidden),
      () => world.removeMany([any(), any()], Red, Hidden),
      () => world[random() < 0.5 ? "disable" : "enable"](any()),
      () => world.add(any(), Follows(leader)),
      () => {
        world.despawn(leader);
        leader = world.spawn();
      },
    ];
    const where = (entity) => entity % 5 === 0;
    const ROUNDS = 250;
    for (let round = 0; round < ROUNDS; round++) {
      for (let left = random() * 3; left > 0; left--)
        changes[Math.floor(random() * changes.length)]();
      const [from, to, except] = [point(), point(), any()];
      const search = (index) => [
        index.within(...from, reach, { except }),
        index.count(...from, reach * 2),
        index.count(...from, Infinity),
        index.nearest(...from, Infinity, { except }),
        index.nearest(...from, reach, { where }),
        index.raycast(...from, ...to, Infinity, { where }),
        index.inBox(...to, ...to.map((it) => it + 3 * reach)),
      ];
      expect(search(kept)).toEqual(search(world.spatial(define(`New ${round}`))));
    }
    expect(buildsOf(world)).toBeLessThan(ROUNDS / 5);
  });
});

describe("the grid is built no more often for ten times as many searches between", () => {
  const Grid = spatialIndex("Grid", { position: Position, cellSize: 4 });
  const spot = (i) => ({ x: (i % 100) * 10, y: Math.floor(i / 100) * 10 });
  test.each(
    Object.entries({
      spawns: (world, _, i) => world.spawn(Position(spot(-i))),
      despawns: (world, entity) => world.despawn(entity),
      sets: (world, entity) => world.set(entity, Position.x, 3),
      "other components": (world, entity) => world.add(entity, Health),
    }),
  )("%s", (_, change) => {
    const [few, many] = [500, 5000].map((count) => {
      const world = new World();
      const all = Array.from({ length: 2 * count }, (_, i) => world.spawn(Position(spot(i))));
      const grid = world.spatial(Grid);
      for (let i = 0; i < count; i++) {
        change(world, all[i], i);
        grid.within(spot(i).x, spot(i).y, 12);
      }
      return buildsOf(world);
    });
    expect(many).toBeLessThanOrEqual(few);
  });
});

test("what is not done by handle is seen among single changes", () => {
  const world = new World();
  const grid = world.spatial(spatialIndex("Grid", { position: Position, cellSize: 4 }));
  const [first] = world.spawnMany(1000, Position);
  const nudge = () => {
    for (let x = 1; x <= 30; x++) {
      world.set(first, Position.x, x);
      expect(grid.within(x, 0, 0)).toEqual([first]);
    }
  };
  const saved = world.snapshot();
  nudge();
  world.restore(saved);
  expect(grid.count(0, 0, 0)).toBe(1000);
  nudge();
  world.scatter([first], Position.x, [-1]);
  expect(grid.within(-1, 0, 0)).toEqual([first]);
  nudge();
  for (let i = 0; i < 10_000; i++) world.despawn(world.spawn(Position));
  world.despawn(first);
  expect(grid.count(0, 0, Infinity)).toBe(999);
});

test("a crowd's nearest are those of testing each, also from a kernel", () => {
  const random = seeded(3);
  const Near = component("Near", { entity: t.ref() });
  const Crowd = spatialIndex("Crowd", { position: Position, cellSize: 10 });
  const world = new World();
  const side = (i) => [0, 5, 5, 900][i % 4];
  const all = Array.from({ length: 2000 }, (_, i) =>
    world.spawn(Position({ x: random() * side(i), y: random() * side(i) }), Near),
  );
  world.runSystem(
    system({
      name: "look",
      query: [Position, write(Near)],
      uses: { Crowd },
      kernel(p, near, { Crowd, entity }) {
        near.entity = Crowd.nearest(p.x, p.y, 5000, { except: entity });
      },
    }),
  );
  const points = all.map((entity) => world.get(entity, Position));
  const where = (entity) => entity % 7 === 0;
  for (let i = 0; i < all.length; i += 9) {
    const { x, y } = points[i];
    const apart = points.map((p) => Math.sqrt((p.x - x) ** 2 + (p.y - y) ** 2));
    const ranked = [...all.keys()].sort((a, b) => apart[a] - apart[b]).map((at) => all[at]);
    expect(world.get(all[i], Near.entity)).toBe(ranked.find((it) => it !== all[i]));
    expect(world.spatial(Crowd).nearest(x, y, 5000, { where })).toBe(ranked.find(where));
  }
});
