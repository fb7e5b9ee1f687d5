import { component, event, history, t, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Prediction } from "colonnade/prediction";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";

const Health = component("Health", { now: t.u8() });

test("null is nobody to the calls that ask about an entity", () => {
  const world = new World();
  world.spawn(Health);
  const past = history(world, { ticks: 2 });
  world.step();
  world.step();
  const net = { components: [Health], input: { component: component("Input", ["x"]) } };
  const game = new Prediction(new World(), net, { send() {} });
  const replicator = new Replicator(world, { components: [Health] });
  replicator.connect();
  const replica = new Replica([Health], { historyTicks: 2 });
  replicator.encode((_, bytes) => replica.apply(bytes));
  for (const reader of [world, past.at(1), past.at(1.5), game.view, replica, replica.at(2)]) {
    expect(reader.isAlive(null)).toBe(false);
    expect(reader.has(null, Health)).toBe(false);
    expect(reader.tryGet(null, Health.now)).toBeUndefined();
  }
});

test("a field reads as its name in a string", () => {
  const Hit = event("Hit", { victim: t.ref() });
  expect(`${Health} ${Health.now} ${Hit.victim}`).toBe("Health Health.now Hit.victim");
});
