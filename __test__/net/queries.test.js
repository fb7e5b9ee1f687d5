// A replica keeps its queries current from what packets change, and its past starts from those.
import { deepStrictEqual } from "node:assert/strict";
import { ANY, ChildOf, hierarchy, not, or, related, sortBy, where } from "colonnade";
import { expect, test } from "vitest";
import { Burning, Game, Health, Owes, Position, randomness } from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 6);

function run(seed) {
  const random = randomness(seed);
  const game = new Game({ components: [Position, Health, Burning, Owes, ChildOf] });
  const { world } = game;
  const { peer, replica } = game.join({}, { historyTicks: random.pick([0, 5, 32]) });
  const hub = world.spawn(Position);
  const someone = () => random.pick(world.query().entities());
  const terms = [
    [],
    [Position, not(Burning)],
    [or(Health, Owes(hub))],
    [Owes(ANY)],
    [not(ChildOf(ANY))],
    [Owes(hub)],
    [related(hub)],
    [sortBy(Health.now, "desc")],
    [hierarchy(ChildOf, 1)],
  ];
  const moves = [
    () => world.spawn(Position, ChildOf(someone())),
    () => world.spawn(Health, Owes(hub)),
    (it) => world.add(it, Owes(someone())),
    (it) => world.add(it, random.pick([Health({ now: random.below(5) }), Burning])),
    (it) => world.remove(it, random.pick([Health, Burning, Owes, ChildOf])),
    (it) => it !== hub && world.despawn(it),
    (it) => peer.hide(it),
    (it) => peer.reset(it),
    () => peer[random.pick(["hide", "reset"])](hub),
    () => random.chance(0.05) && peer.resync(),
    // More changes than a replica keeps track of.
    () => random.chance(0.03) && passCrowd(),
  ];
  const answers = [];
  function send() {
    game.send();
    // A new function makes a new query, which has to look at every entity.
    const anything = where(() => true);
    answers[world.tick] = terms.map((it) => [...replica.query(...it, anything)]);
  }
  function passCrowd() {
    const crowd = world.spawnMany(1500, Position);
    send();
    world.despawnMany(crowd);
  }
  for (let tick = 1; tick <= 80; tick++) {
    for (let left = random.below(6); left > 0; left--) random.pick(moves)(someone());
    world.step();
    send();
    const past = replica.at(tick - 6 * random.next());
    const then = answers[Math.floor(past.tick)];
    terms.forEach((list, at) => {
      if (random.chance(0.4)) deepStrictEqual([...replica.query(...list)], answers[tick][at]);
      if (then && random.chance(0.4)) deepStrictEqual([...past.query(...list)], then[at]);
    });
    if (then) deepStrictEqual([...past.sources(hub, Owes)], then[5]);
  }
}

test.each(Array.from({ length: RUNS }, (_, seed) => seed))(
  "queries of the present and the past select what a scan does, with seed %i",
  run,
);

test("after a spawn, a query judges each kind of entity once, also in the past", () => {
  const game = new Game({ components: [Position] });
  const { replica } = game.join();
  game.world.spawnMany(3000, Position);
  game.tick();
  let looks = 0;
  const counted = where(() => ++looks);
  expect([replica.query(counted).count, looks]).toEqual([3000, 1]);

  game.world.spawn(Position);
  game.tick();
  expect([replica.query(counted).count, replica.at(1.5).query(counted).count]).toEqual([
    3001, 3000,
  ]);
  expect(looks).toBe(1);
});
