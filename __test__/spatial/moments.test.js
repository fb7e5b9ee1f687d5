import { component, spatialIndex, system, t, World, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Position } from "../support/fixtures.js";

const Grid = spatialIndex("Grid", { position: Position, cellSize: 4 });
const Seen = component("Seen", { first: t.i32(), second: t.i32() });
const user = system({ name: "user", uses: { Grid }, run() {} });

/** Spawns before each of two searches, and writes down how many more than at its start each found. */
function look(world) {
  const before = world.query(Position).count;
  const [first, second] = [0, 1].map(() => {
    world.spawn(Position);
    return world.spatial(Grid).count(0, 0, Infinity) - before;
  });
  world.spawn(Seen({ first, second }));
}
const looker = (uses) => system({ name: "look", uses, run: ({ world }) => look(world) });
const seen = (world) => [...world.query(Seen).entities()].map((it) => world.get(it, Seen));

test.each([
  ["nothing declares", 1, (world) => world.runSystem(looker({}))],
  ["is in its uses", 0, (world) => world.runSystem(looker({ Grid }))],
  [
    "is in an added system's uses",
    0,
    (world) => {
      world.addSystems(user);
      world.runSystem(looker({}));
    },
  ],
  [
    "is registered",
    0,
    (world) => {
      world.register(Grid);
      world.runSystem(looker({}));
    },
  ],
])("a system asks for an index that %s, and finds %i of its spawns", (_, found, run) => {
  const world = new World();
  run(world);
  expect(seen(world)).toEqual([{ first: found, second: found }]);
});

const drift = system({
  name: "drift",
  query: [write(Position)],
  uses: { Frozen },
  kernel(p, { Frozen, entity }) {
    p.x += 1;
    Frozen.add(entity);
  },
});
const note = (world, entity) => {
  const { x } = world.get(entity, Position);
  world.spawn(Seen({ first: world.spatial(Grid).count(x, 0, 0) }));
};

describe.each(
  Object.entries({
    "a system": (world) => world.addSystems(looker({})),
    "an observer of a kernel's effect": (world) => {
      const spawn = system({ name: "spawn", run: () => void world.spawn(Position) });
      world.addSystems(spawn, drift);
      world.on("add", Frozen, (entity) => note(world, entity));
    },
    "a condition": (world) => {
      const runIf = () => world.spatial(Grid).count(0, 0, Infinity) % 3 !== 1;
      const spawn = system({ name: "spawn", run: () => void world.spawn(Position) });
      world.addSystems(spawn, system({ name: "look", runIf, run: () => look(world) }));
    },
  }),
)("what %s finds", (_, setUp) => {
  const open = () => {
    const world = new World({ seed: 1 });
    world.register(Position, Frozen, Seen);
    setUp(world);
    return world;
  };
  const future = (world) => {
    for (let tick = 0; tick < 3; tick++) world.step();
    return [seen(world), world.hash()];
  };

  test.each(
    Object.entries({
      "a rollback": future,
      "a search outside systems": (world) => world.spatial(Grid).count(0, 0, 1),
      "a system that ran once": (world) => world.runSystem(user),
      "a system that was removed": (world) => {
        world.addSystems(user);
        world.removeSystems(user);
      },
    }),
  )("is the same after %s", (_, meet) => {
    const [fresh, world] = [open(), open()];
    const saved = fresh.snapshot();
    meet(world);
    world.restore(saved);
    expect(future(world)).toEqual(future(fresh));
    expect(seen(fresh)).not.toEqual([]);
  });
});
