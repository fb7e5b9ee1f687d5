// What JavaScript sees around a kernel is what it sees around the same body as `each`.
import { component, spatialIndex, system, World, write } from "colonnade";
import { describe, expect, test } from "vitest";

const Spot = component("Spot", ["x", "y"]);
const Count = component("Count", ["x"]);
const Grid = spatialIndex("Grid", { position: Spot, cellSize: 2 });

describe.each(["each", "kernel"])("with %s", (body) => {
  const move = system({
    name: "move",
    query: [write(Spot)],
    [body](spot) {
      spot.x += 100;
    },
  });

  test.each([Spot, Count])(
    "observers of its effects search as of its start, if it writes %s",
    (written) => {
      const world = new World();
      const seen = [];
      world.spawnMany(3, Spot, Count);
      const die = system({
        name: "die",
        query: [write(written)],
        [body](row, ctx) {
          row.x = -1;
          ctx.despawn(ctx.entity);
        },
      });
      const sense = system({ name: "sense", query: [Spot], uses: { Grid }, [body]() {} });
      world.addSystems(sense, move, die);
      world.on("remove", Spot, () => seen.push(world.spatial(Grid).count(100, 0, 1)));
      world.step();
      expect(seen).toEqual([3, 3, 3]);
    },
  );

  test("runSystem moves the moment of searches on", () => {
    const world = new World();
    world.spawn(Spot);
    let found;
    function run({ Grid }) {
      for (let turn = 0; turn < 3; turn++) world.runSystem(move);
      found = [0, 100, 200, 300].filter((x) => Grid.count(x, 0, 1));
    }
    world.runSystem(system({ name: "outer", uses: { Grid }, run }));
    expect(found).toEqual([200]);
  });

  test("an observer that is made during the tick hears before the next system runs", () => {
    const world = new World();
    const entity = world.spawn(Spot, Count);
    const run = () => world.on("change", Spot, () => world.set(entity, Count.x, 50));
    const count = system({
      name: "count",
      query: [write(Count)],
      [body](count) {
        count.x++;
      },
    });
    world.addSystems(system({ name: "subscribe", run }), move, count);
    world.step();
    expect(world.get(entity, Count.x)).toBe(51);
  });
});
