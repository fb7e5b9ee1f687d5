// What counts towards the memory of a world and of its history.
import { component, history, objectComponent, World } from "colonnade";
import { expect, test } from "vitest";
import { Position, refusal } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";

const Wide = component("Wide", [..."abcdef"]);
const Glow = component("Glow", [..."abcdefghijklmnopqrstuvwx"], { transient: true });

function fill(change) {
  refusal(() => {
    for (let at = 0; ; at++) change(at);
  }, "MEMORY_LIMIT");
}

test("transient rows are limited, and never keep a rollback from fitting", () => {
  const world = new World({ maxBytes: 20000 });
  const entities = world.spawnMany(200, Wide);
  const past = history(world, { ticks: 5 });
  world.removeMany(entities, Wide);
  world.step();
  fill((at) => world.add(entities[at], Glow));
  past.rollback(0);
  expect([world.has(entities[0], Wide), world.has(entities[0], Glow)]).toEqual([true, true]);
  checkInvariants(world);
});

test("a copy without the transient rows refuses what the original does", () => {
  const worlds = [0, 1].map(() => new World({ maxBytes: 8000 }));
  worlds[0].spawnMany(30, Position, Glow);
  worlds[1].register(Position);
  worlds[1].restore(worlds[0].snapshot());
  for (const world of worlds) fill(() => world.spawn(Position));
  expect(worlds[0].hash()).toBe(worlds[1].hash());
  worlds.forEach(checkInvariants);
});

test.each([[[0]], [[0, 700, 1500]]])("the objects after those that grow are kept once", (which) => {
  const List = objectComponent("List", () => Array(20).fill(1.5), {
    save: (list) => list,
    load: (list) => list,
  });
  const world = new World();
  const entities = world.spawnMany(2000, List);
  const [past, hashes] = [history(world, { ticks: 40 }), []];
  for (let tick = 0; tick < 40; tick++) {
    for (const at of which) world.get(entities[at], List).push(tick);
    world.step();
    hashes[world.tick] = world.hash();
  }
  const bytes = world.snapshot({ history: true });
  expect(bytes.length).toBeLessThan(4 * world.snapshot().length);
  world.restore(bytes);
  past.rollback(5);
  expect(world.hash()).toBe(hashes[5]);
});
