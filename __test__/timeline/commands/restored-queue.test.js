// What restores and rollbacks leave in the command queue.
import { connectCommands, history, system, World } from "colonnade";
import { expect, test } from "vitest";
import { Position, refusal } from "../../support/fixtures.js";

const routes = [
  ["the host", (world) => world.commands],
  ["a connection", (world) => connectCommands(world.commands.port())],
];

/** In its first tick or frame, a system calls `give`. */
function giving(options, give, phase = "fixed") {
  const world = new World(options);
  const run = ({ tick }) => void (tick <= 1 && give(world.commands));
  world.addSystems(system({ name: "give", phase, run }));
  return world;
}

test("undone commands leave their room, and restored ones take theirs", () => {
  const make = () => giving({ maxCommands: 2 }, (it) => [it.spawn(), it.spawn()]);
  const [world, copy] = [make(), make()];
  const past = history(world, { ticks: 5 });
  world.step();
  copy.restore(world.snapshot());
  for (const { commands } of [world, copy]) refusal(() => commands.spawn(), "QUEUE_FULL");
  past.rollback(0);
  world.commands.spawn();
  world.commands.spawn();
  past.rollback(0);
  expect(world.commands.pending).toBe(2);
  refusal(() => world.commands.spawn(), "QUEUE_FULL");
});

test("a despawn past the limit can be given again once it is undone", () => {
  const world = giving({ maxCommands: 1 }, (it) => [it.spawn(), it.despawn(entity)]);
  const entity = world.spawn();
  const past = history(world, { ticks: 5 });
  world.step();
  past.rollback(0);
  world.commands.spawn();
  world.commands.despawn(entity);
  world.commands.flush();
  expect(world.isAlive(entity)).toBe(false);
});

test.each(routes)("what a restore has voided for %s stays void", (_, commandsOf) => {
  const world = new World();
  const [past, commands] = [history(world, { ticks: 5 }), commandsOf(world)];
  const undone = world.spawn(Position);
  commands.despawn(undone);
  const ticket = commands.spawn(Position);
  past.rollback(0);
  expect(world.spawn(Position)).toBe(undone);
  world.restore(world.snapshot());
  world.step();
  expect([world.isAlive(undone), world.commands.skipped]).toEqual([true, 1]);
  return expect(ticket.done).resolves.toSatisfy((entity) => world.isAlive(entity));
});

test("a frame's command outlasts a restore and a rollback", () => {
  const world = giving({}, (it) => it.spawn(Position), "update");
  const past = history(world, { ticks: 5 });
  world.step();
  world.restore(world.snapshot({ history: true }));
  past.rollback(1);
  world.commands.flush();
  expect(world.entityCount).toBe(1);
});
