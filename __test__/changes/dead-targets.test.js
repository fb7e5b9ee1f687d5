// Observers and queries of a pair end with its target, unless they can still have something to say.
import { ChildOf, not, or, relation, World } from "colonnade";
import { expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { Position } from "../support/fixtures.js";

test("nothing is kept for a target that has died", () => {
  const printed = runModule(
    `import { ChildOf, component, history, or, related, relation, where, World } from "colonnade";
    const [Body, Knew] = [component("Body", ["x"]), relation("Knew", { fields: ["x"], onTargetDespawn: "orphan" })];
    const [nothing, any] = [() => {}, () => true];
    const ways = {
      add: (world, target) => world.on("add", ChildOf(target), nothing),
      enable: (world, target) => world.on("enable", ChildOf(target), nothing),
      change: (world, target) => world.on("change", Knew(target), nothing),
      orphan(world, target, other) {
        world.remove(other, Knew);
        world.add(other, Knew(target));
        world.on("remove", Knew(target), nothing);
      },
      enter: (world, target) => world.on("enter", world.query(Body, ChildOf(target)), nothing),
      exit: (world, target) => world.on("exit", world.query(or(related(target), ChildOf(target))), nothing),
      tied: (world, target, entity) => world.on("add", ChildOf(target), nothing, { entity }),
      where: (world, target) => world.query(where(any), ChildOf(target)).count,
      late(world, target) {
        world.despawn(target);
        world.on("add", ChildOf(target), nothing);
      },
    };
    async function heap() {
      for (let round = 0; round < 3; round++) await new Promise((done) => setTimeout(done, gc() ?? 5));
      return process.memoryUsage().heapUsed;
    }
    for (const [name, way] of Object.entries(ways)) {
      const world = new World();
      const other = world.spawn();
      history(world, { ticks: 2 });
      const run = (count) => {
        for (let turn = 0; turn < count; turn++) {
          const target = world.spawn();
          way(world, target, other);
          world.despawn(target);
          if (turn % 50 === 0) world.step();
        }
        return heap();
      };
      const before = await run(5000);
      if ((await run(4000)) - before > 4000 * 100) console.log(name);
      world.dispose();
    }
    console.log("done");`,
    ["--expose-gc"],
  );
  expect(printed).toBe("done");
});

test("an observer stays while it can still hear something", () => {
  const Knew = relation("Knew", { onTargetDespawn: "orphan" });
  const world = new World();
  const [dead, alive] = world.spawnMany(2);
  const [orphan, heard] = [world.spawn(Knew(dead)), []];
  world.on("remove", Knew(dead), () => heard.push("orphan"));
  world.on("enter", world.query(Position, not(ChildOf(dead))), () => heard.push("not"));
  world.on("enter", world.query(or(ChildOf(dead), ChildOf(alive))), () => heard.push("or"));
  world.despawn(dead);
  world.spawn(Position, ChildOf(alive));
  world.remove(orphan, Knew);
  expect(heard).toEqual(["not", "or", "orphan"]);
});

test("one can wait for a target that a restore will bring", () => {
  const [saved, world] = [new World(), new World()];
  const parent = saved.spawn();
  let heard = 0;
  world.on("add", ChildOf(parent), () => heard++);
  world.restore(saved.snapshot());
  world.spawn(ChildOf(parent));
  expect(heard).toBe(1);
});
