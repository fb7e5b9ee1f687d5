// Batches and queries keep what they know of tables, and follow those that come, grow and go.
import { component, system, t, tag, World, write } from "colonnade";
import { expect, test } from "vitest";
import { randomFrom } from "../timeline/snapshot/game.js";

const Sum = component("Sum", { a: t.i32(), b: t.i32(), c: t.i32() });
const TAGS = Array.from({ length: 6 }, (_, at) => tag(`Tag${at}`));

const BODIES = [
  (sum) => {
    sum.a = (sum.a * 3 + 1) % 1009;
  },
  (sum) => {
    sum.b = (sum.b * 5 + 2) % 1009;
  },
  (sum) => {
    sum.c = (sum.c + sum.a * sum.b) % 1009;
  },
];

test.each([1, 2, 3])("kernels do what `each` does while tables change (seed %i)", (seed) => {
  const hashesWith = (kind) => {
    const [world, random] = [new World(), randomFrom(seed)];
    const systems = [0, 1, 2, 0, 2, 1].map((body, at) =>
      system({
        name: `${at}`,
        query: [write(Sum), ...TAGS.slice(at, at + (at % 2))],
        [kind]: BODIES[body],
      }),
    );
    const idle = system({ name: "idle", run() {} });
    const tags = () => TAGS.filter(() => random(2) === 0);
    world.addSystems(...systems);
    let saved = world.snapshot();
    const actions = [
      () => world.spawn(Sum, ...tags()),
      () => world.spawn(Sum, ...tags()),
      () => world.spawnMany(random(40), Sum, ...tags()),
      () => world.despawnMany(world.query(Sum, ...tags())),
      () => random(4) === 0 && world.compact(),
      () => random(4) === 0 && world.restore(saved),
      () => (saved = world.snapshot()),
      () => [world.removeSystems(idle), world.addSystems(idle)],
    ];
    return Array.from({ length: 100 }, () => {
      for (let count = random(4); count > 0; count--) actions[random(actions.length)]();
      world.step();
      return world.hash();
    });
  };
  expect(hashesWith("kernel")).toEqual(hashesWith("each"));
});

test("a query that meets tables a few at a time walks them as one that meets all at once", () => {
  const [watched, unwatched] = [new World(), new World()];
  const random = randomFrom(1);
  for (let spawns = 0; spawns < 100; spawns++) {
    const tags = TAGS.filter(() => random(2) === 0);
    for (const world of [watched, unwatched]) world.spawn(Sum, ...tags);
    if (random(3) === 0) expect(watched.query(Sum).count).toBe(spawns + 1);
  }
  expect(watched.query(Sum).entities()).toEqual(unwatched.query(Sum).entities());
});
