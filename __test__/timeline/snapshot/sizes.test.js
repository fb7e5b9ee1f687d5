// What snapshots and histories cost.
import { ChildOf, diff, history, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";
import { runModule } from "../../support/child.js";
import { Health, Position, sorted, Velocity } from "../../support/fixtures.js";
import { isNative } from "../../support/hosts.js";
import { checkInvariants } from "../../support/invariants.js";
import { randomFrom } from "./game.js";

function shuffled(list, random) {
  for (let at = list.length - 1; at > 0; at--) {
    const other = random(at + 1);
    [list[at], list[other]] = [list[other], list[at]];
  }
  return list;
}

/** Slots of mixed generations, which die in no order but for ten. */
function afterPeak(peak) {
  const [world, random] = [new World(), randomFrom(1)];
  const all = shuffled([...world.spawnMany(peak, Position)], random);
  world.despawnMany(all.splice(peak / 2));
  world.despawnMany(shuffled([...all, ...world.spawnMany(peak / 2, Position)], random).slice(10));
  world.step();
  return world;
}

test("a snapshot does not stay as large as a peak, however that ended and whatever follows", () => {
  const world = afterPeak(200_000);
  expect(world.snapshot().length).toBeLessThan(2000);
  const random = randomFrom(2);
  for (let tick = 0; tick < 300; tick++) {
    world.despawnMany(shuffled([...world.spawnMany(200, Health)], random));
    world.step();
  }
  expect(world.snapshot().length).toBeLessThan(50_000);
  checkInvariants(world);
});

test("clients see the end of a peak, and those who come after it", () => {
  const world = new World();
  const [net, replica] = [
    new Replicator(world, { components: [Position] }),
    new Replica([Position]),
  ];
  net.connect();
  const tick = () => {
    world.step();
    net.encode((_, bytes) => replica.apply(bytes));
    expect(sorted(replica.query(Position))).toEqual(sorted(world.query(Position)));
  };
  for (const survivors of [3, 0]) {
    const all = world.spawnMany(6000, Position);
    tick();
    world.despawnMany(all.slice(survivors));
    tick();
  }
});

test.each([0, 1, 2])("a history gives back every tick exactly (%i)", (seed) => {
  const [world, random] = [new World(), randomFrom(seed)];
  const all = [...world.spawnMany(3000, Position)];
  const pick = () => all[random(all.length)];
  const [past, snapshots] = [history(world, { ticks: 12 }), [world.snapshot()]];
  const actions = [
    () => world.set(pick(), Position.x, random(100)),
    () =>
      world.scatter(
        all,
        Position.y,
        all.map(() => random(100)),
      ),
    () => world.addMany(all.slice(0, random(400)), Velocity({ x: random(9) })),
    () => world.removeMany(all, Velocity),
    () => all.slice(1, 1 + random(300)).map((it) => world.add(it, ChildOf(all[0]))),
    () => world.remove(pick(), ChildOf),
    () => world.despawnMany(shuffled([...world.spawnMany(random(300), Health)], random)),
    () => world.compact(),
  ];
  for (let turn = 0; turn < 120; turn++) {
    for (let count = random(4); count > 0; count--) actions[random(actions.length)]();
    world.step();
    snapshots[world.tick] = world.snapshot();
    if (random(20) === 0) world.restore(world.snapshot({ history: true }));
    if (random(6) > 0) continue;
    past.rollback(past.oldest + random(world.tick - past.oldest + 1));
    expect(diff(world.snapshot(), snapshots[world.tick])).toBe(null);
  }
});

test("a snapshot's history takes the room of what has changed", () => {
  const [world, random] = [new World(), randomFrom(1)];
  const all = world.spawnMany(20_000, Position);
  world.scatter(
    all,
    Position.x,
    all.map(() => random(1e6)),
  );
  history(world, { ticks: 60 });
  for (let tick = 0; tick < 60; tick++) {
    world.despawn(all[tick * 300]);
    world.step();
  }
  expect(world.snapshot({ history: true }).length).toBeLessThan(2.2 * world.snapshot().length);
});

test.each([
  ["at rest", ""],
  [
    "with some writes, spawns, despawns and pairs in each tick",
    `for (let n = 0; n < 200; n++) world.set(pick(), Body.x, tick);
    for (let n = 0; n < 20; n++) world.add(pick(), ChildOf(root));
    world.despawn(spare.pop());
    world.spawn(Body);`,
  ],
  [
    "while each of its ticks is read once",
    "if (tick === 99) for (let at = past.oldest; at < 99; at++) past.at(at + 0.5).get(root, Body.x);",
  ],
])("a history of 100 ticks takes a few worlds' memory, %s", (_, eachTick) => {
  const printed = runModule(
    `import { ChildOf, component, history, World } from "colonnade";
    const [Body, world] = [component("Body", ["x", "y"]), new World()];
    const [root, all] = [world.spawn(Body), world.spawnMany(300_000, Body)];
    let seed = 1;
    const pick = () => all[(seed = (seed * 48271) % 2147483647) % all.length];
    const spare = [...world.spawnMany(50_000, Body)].sort((a, b) => ((a * 7919) % 10007) - ((b * 7919) % 10007));
    world.despawnMany(spare.splice(100));
    for (let n = 0; n < 50_000; n++) world.add(pick(), ChildOf(root));
    world.step();
    const rss = () => (gc(), process.memoryUsage.rss());
    const [before, past] = [rss(), history(world, { ticks: 100 })];
    for (let tick = 0; tick < 100; tick++) {
      ${eachTick}
      world.step();
    }
    console.log((rss() - before) / world.stats().bytes);`,
    ["--expose-gc"],
  );
  // A copy for each tick would take some 40.
  // WebAssembly's memory never shrinks, so there it is the peak.
  expect(Number(printed)).toBeLessThan(isNative ? 6 : 8);
});
