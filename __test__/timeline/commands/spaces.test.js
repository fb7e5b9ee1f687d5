import { connectCommands, objectComponent, record, replay, World } from "colonnade";
import { expect, test } from "vitest";
import { Position, refusal } from "../../support/fixtures.js";

test("a command spawns in a space, from any thread and in a replay", () => {
  const world = new World();
  const recording = record(world);
  const loose = world.commands.spawn(Position);
  const first = world.commands.spawnIn("洞窟", Position({ x: 1 }));
  connectCommands(world.commands.port()).spawnIn("洞窟", Position({ x: 2 }));
  refusal(() => world.commands.spawnIn(7), "INVALID_DEFINITION");
  world.step();

  const copy = new World();
  copy.register(Position);
  replay(copy, recording.stop());
  for (const it of [world, copy]) {
    expect([...it.gather(it.space("洞窟").entities(), Position.x)]).toEqual([1, 2]);
    expect([it.spaceOf(first.entity).name, it.spaceOf(loose.entity)]).toEqual(["洞窟", null]);
  }
  world.despawn(first.entity);
  expect(world.spaceOf(first.entity)).toBe(null);
});

test("a space's first spawn that is refused leaves a replay with the same handles", () => {
  const Broken = objectComponent("Broken", () => JSON.parse("{"), { save() {}, load: () => ({}) });
  const [world, copy] = [new World(), new World()];
  const recording = record(world);
  const ticket = world.commands.spawnIn("cave", Broken());
  refusal(() => world.step(), "COMMAND_FAILED");
  expect([ticket.entity, world.entityCount]).toEqual([null, 0]);
  copy.register(Broken);
  expect(replay(copy, recording.stop()).errors).toHaveLength(1);
  expect(copy.spawn()).toBe(world.spawn());
});
