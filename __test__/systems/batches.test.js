import { changed, Executor, not, objectComponent, system, template, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { freshWorld } from "./kernel/scene.js";

const spawn = system({
  name: "spawn",
  query: [Health, not(Frozen)],
  uses: { Spark: template(Position, Velocity({ x: 1 })), Frozen },
  kernel(_, { Spark, Frozen, entity }) {
    Spark.spawn();
    Frozen.add(entity);
  },
});
const move = system({
  name: "move",
  query: [write(Position), Velocity],
  kernel: (p, v) => {
    p.x += v.x;
  },
});
const fade = system({
  name: "fade",
  query: [Position],
  kernel: (p, { despawn, entity }) => void (p.x > 1 && despawn(entity)),
});

function open() {
  const executor = new Executor({ threads: 1 });
  const world = freshWorld({ executor });
  world.addSystems(spawn, move, fade);
  const batchesOfStep = () => {
    const before = executor.stats().batches;
    world.step();
    return executor.stats().batches - before;
  };
  world.spawn(Health);
  return { world, batchesOfStep };
}

test("kernels with effects share a batch, in which each sees the changes of those before it", () => {
  const { world, batchesOfStep } = open();
  expect(batchesOfStep()).toBe(1);
  expect(world.get(world.query(Position).first, Position.x)).toBe(1);
  expect([batchesOfStep(), world.query(Position).count]).toEqual([1, 0]);
});

test("a batch is cut only for as long as something observes a kernel's changes", () => {
  const { world, batchesOfStep } = open();
  const seen = [];
  const stop = world.on("add", Position, (entity) => seen.push(world.get(entity, Position.x)));
  expect([batchesOfStep(), seen]).toEqual([2, [0]]);
  stop();
  expect(batchesOfStep()).toBe(1);
});

test("a write to a table that the same batch has made is noticed", () => {
  const { world } = open();
  const heard = [];
  world.on("change", Position, (entity) => heard.push(world.get(entity, Position.x)));
  const reader = world.reader(changed(Position));
  world.step();
  expect([heard, reader.count]).toEqual([[1], 1]);
});

test.each(["kernel", "each"])("the objects of what %s despawns go back to their pool", (kind) => {
  const Bag = objectComponent("Bag", () => ({}), { reset() {} });
  const world = freshWorld();
  const bag = world.get(world.spawn(Health, Bag), Bag);
  world.runSystem(
    system({ name: "a", query: [Health], [kind]: (_, { despawn, entity }) => despawn(entity) }),
  );
  expect(world.get(world.spawn(Bag), Bag)).toBe(bag);
});

test("`every` runs a system in each nth tick, with their time", () => {
  const world = freshWorld({ tickRate: 4 });
  const entity = world.spawn(Position);
  const query = [write(Position)];
  const slow = system({
    name: "slow",
    every: 3,
    query,
    kernel: (p, { dt }) => {
      p.x += dt;
    },
  });
  world.addSystems(
    slow,
    system({
      name: "quick",
      query,
      kernel(p, { dt }) {
        p.y += dt;
      },
    }),
  );
  const ticks = Array.from({ length: 4 }, () => {
    world.step();
    return world.get(entity, Position.x);
  });
  expect([ticks, world.get(entity, Position.y)]).toEqual([[0.75, 0.75, 0.75, 1.5], 1]);
  world.runSystem(slow);
  expect(world.get(entity, Position.x)).toBe(2.25);
  const inFrames = system({ name: "frames", every: 2, phase: "update", run() {} });
  refusal(() => world.addSystems(inFrames), "INVALID_DEFINITION", /counts ticks/);
});
