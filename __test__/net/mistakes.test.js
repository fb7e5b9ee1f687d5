import { component, event, optional, relation, singleton, t } from "colonnade";
import { Replica } from "colonnade/client";
import { expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";
import { Burning, Game, Grid, Health, Hit, Match, Owes, Position } from "./support.js";

test("a radius is refused without an interest, since it would hide nothing", () => {
  const { world, net } = new Game({ components: [Position] });
  const [entity, peer] = [world.spawn(Position), net.connect({ radius: Infinity })];
  for (const call of [
    () => net.connect({ entity, radius: 10 }),
    () => peer.update({ radius: 10 }),
    () => net.view({ sources: world.query(Position), radius: 10 }),
  ]) {
    refusal(call, "INVALID_ARGUMENT", /everything to everyone.*interest/);
  }
  expect([net.peers, peer.radius]).toEqual([[peer], Infinity]);
  expect(
    new Game({ components: [Position], interest: Grid }).join({ radius: 10 }).peer.radius,
  ).toBe(10);
});

test.each([
  [{ components: [Position.x] }, /can be replicated, but got the field Position.x/],
  [{ components: [Position], quantize: [[Position, 1]] }, /float fields, such as Position.x/],
])("a wrong list is refused with its cause: %#", (options, message) => {
  refusal(() => new Game(options), "INVALID_ARGUMENT", message);
});

test("a replica is told of all the definitions that it lacks at once", () => {
  const game = new Game({
    components: [Position, Health, { component: Burning, to: "owner" }],
    quantize: [[Position.x, 0.5]],
  });
  const { packets } = game.join();
  game.encode();
  const apply = () => new Replica([Health]).apply(packets[0]);
  refusal(apply, "REPLICA_MISMATCH", /"Position", "Burning", which this replica lacks/);
});

test("a replica refuses another shape under a name that it knows", () => {
  const game = new Game({ components: [Position, Owes, Match, Hit] });
  const { replica } = game.join();
  const entity = game.world.spawn(Position);
  game.tick();
  const Twin = component("Position", { x: t.f32(), y: t.f64() });
  for (const call of [
    () => replica.has(entity, Twin),
    () => replica.get(entity, Twin),
    () => replica.at(1).tryGet(entity, Twin.x),
    () => replica.query(Twin),
    () => replica.query(optional(Twin)),
    () => replica.on("add", Twin, () => {}),
    () => replica.sources(entity, relation("Owes")),
    () => replica.get(singleton("Match", ["round"])),
    () => replica.reader(event("Hit")),
  ]) {
    refusal(call, "DUPLICATE_NAME", /another definition named/);
  }
  expect([replica.has(entity, Health), replica.query(Health).count]).toEqual([false, 0]);
});
