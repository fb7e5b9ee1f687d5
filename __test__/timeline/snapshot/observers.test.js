// Observers that depend on an entity, across rollbacks.
import { added, ChildOf, history, system, tag, World } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Position } from "../../support/fixtures.js";

function game(...systems) {
  const world = new World();
  world.addSystems(...systems);
  const entity = world.spawn(Position);
  const stepTo = (tick) => {
    while (world.tick < tick) world.step();
  };
  return { world, entity, stepTo, past: history(world, { ticks: 9 }), heard: [] };
}

test("one of a pair whose target's spawn is undone hears nothing of the handle's next owner", () => {
  const { world, entity, past, heard } = game();
  const ship = world.spawn();
  world.on("add", ChildOf(ship), () => heard.push("pair"));
  world.on("enter", world.query(ChildOf(ship)), () => heard.push("query"));
  world.step();
  past.rollback(0);
  expect(world.spawn()).toBe(ship);
  world.add(entity, ChildOf(ship));
  expect(heard).toEqual([]);
});

test("one that a tick made is made once, though that tick came with a snapshot", () => {
  const tie = ({ tick }) => tick === 2 && world.on("despawn", entity, () => heard.push(tick));
  const { world, entity, past, heard, stepTo } = game(system({ name: "tie", run: tie }));
  stepTo(4);
  world.restore(world.snapshot({ history: true }));
  past.rollback(1);
  stepTo(4);
  world.despawn(entity);
  expect(heard).toEqual([2]);
});

test("one that a flushed command led to goes with that command", () => {
  const { world, entity, past, heard } = game();
  world.on("add", Frozen, (it) => world.on("despawn", it, () => heard.push(it)));
  for (const _ of [1, 2]) {
    past.rollback(0);
    world.commands.add(entity, Frozen);
    world.commands.flush();
    world.step();
  }
  world.despawn(entity);
  expect(heard).toEqual([entity]);
});

test("one that a frame made stays ended, as the frame finds its entity added again", () => {
  let sprites = 0;
  const draw = ({ entity }) => {
    const sprite = ++sprites;
    world.on("despawn", entity, () => heard.push(sprite));
  };
  const { world, entity, past, heard } = game(
    system({ name: "draw", phase: "update", query: [added(Position)], each: draw }),
  );
  for (const _ of [1, 2]) {
    world.step();
    world.commands.despawn(entity);
    world.step();
    past.rollback(1);
  }
  expect(heard).toEqual([1, 2]);
});

test("one that a rollback ends can do nothing to an entity that lives through it", () => {
  const { world, entity, past, heard } = game();
  const Selected = tag("Selected", { transient: true });
  world.add(entity, Selected);
  world.on("despawn", world.spawn(), () => {
    heard.push("undone");
    world.despawn(entity);
  });
  world.on("despawn", entity, () => heard.push("survivor"));
  world.step();
  past.rollback(0);
  expect([heard, world.has(entity, Selected)]).toEqual([["undone"], true]);
});

test("one that is tied to a survivor while a rollback tells of its losses stays", () => {
  const { world, entity, past, heard } = game();
  world.on("despawn", world.spawn(), () => world.on("despawn", entity, () => heard.push(entity)));
  world.step();
  past.rollback(0);
  world.despawn(entity);
  expect(heard).toEqual([entity]);
});
