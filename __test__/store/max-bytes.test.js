import { component, relation, singleton, t, tag, World } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";
import { seeded } from "../support/seeded.js";

const Wide = component("Wide", { a: t.f64(), b: t.f64(), c: t.f64(), d: t.f64() });
const Buff = component("Buff", { left: t.f64() }, { storage: "sparse" });
const Likes = relation("Likes");
const Score = singleton("Score", { points: t.f64() });
const PARTS = [Position, Velocity, Health, Frozen, Wide, Buff];

function open(options) {
  const world = new World({ seed: 1, ...options });
  world.register(...PARTS, Likes);
  // Its spawn takes a slot between the promise of room and the change.
  world.on("remove", Velocity, () => world.spawn(Frozen));
  return world;
}

/** Makes one random change, and gives the message of its refusal. */
function play(world, seed) {
  const random = seeded(seed);
  const below = (count) => Math.floor(random() * count);
  const all = [...world.query().entities()];
  const any = () => all[below(all.length)];
  const some = (most) => Array.from({ length: below(most) }, any);
  const parts = () => PARTS.filter(() => random() < 0.3);
  const walk = (_, entity) => {
    if (random() < 0.2) world.spawn(...parts());
    if (random() < 0.1) world.add(entity, ...parts());
  };
  const changes = [
    () => world.spawn(...parts()),
    () => world.spawnMany(below(70), ...parts()),
    () => world.add(any(), ...parts(), Likes(any())),
    () => world.addMany(some(60), ...parts()),
    () => world.remove(any(), ...parts()),
    () => world.removeMany(some(60), ...parts()),
    () => world.despawnMany(some(random() < 0.2 ? 400 : 10)),
    () => world.query(Position).each(walk),
  ];
  try {
    changes[all.length === 0 ? 0 : below(changes.length)]();
    return "made";
  } catch (error) {
    expect(error.cause?.code ?? error.code, error.message).toBe("MEMORY_LIMIT");
    return error.message;
  }
}

test.each([3000, 9000, 20_000])("a world and its restored copy refuse alike at %i", (maxBytes) => {
  const seeds = seeded(maxBytes);
  const world = open({ maxBytes, capacity: maxBytes / 40 });
  world.register(Score);
  let [copy, refused] = [undefined, 0];
  for (let turn = 0; turn < 600; turn++) {
    if (turn % 5 === 0) {
      copy?.dispose();
      copy = open({ maxBytes });
      copy.restore(world.snapshot());
    }
    const seed = Math.floor(seeds() * 2 ** 30);
    const outcome = play(world, seed);
    expect(play(copy, seed)).toBe(outcome);
    if (outcome !== "made") refused++;
    checkInvariants(world);
    expect(world.stats().bytes).toBeLessThanOrEqual(maxBytes);
  }
  expect(copy.query().entities()).toEqual(world.query().entities());
  expect(refused).toBeGreaterThan(30);
  expect(refused).toBeLessThan(500);
});

test("a spawn in a walk gets a slot without moving the table under it", () => {
  const world = new World({ maxBytes: 1400 });
  const wide = world.spawnMany(16, Wide);
  world.despawnMany(wide);
  world.spawnMany(16, Position);
  const { epoch } = world.store;
  world.query(Position).chunks(() => {
    world.spawnMany(10, Frozen);
    expect(world.store.epoch).toBe(epoch);
    refusal(() => world.spawnMany(100, Frozen), "MEMORY_LIMIT");
  });
  expect(world.entityCount).toBe(26);
  expect(world.stats().bytes).toBeLessThanOrEqual(1400);
});

test("tables that grow side by side up to the limit move seldom", () => {
  const tags = Array.from({ length: 5 }, (_, i) => tag(`Kind ${i}`));
  const [few, many] = [200_000, 2_000_000].map((maxBytes) => {
    const world = new World({ maxBytes });
    const fill = () => {
      for (let i = 0; ; i++) world.spawn(Wide, tags[i % tags.length]);
    };
    refusal(fill, "MEMORY_LIMIT");
    return world.store.epoch;
  });
  expect(many).toBeLessThan(3 * few);
});

test("spare slots do not stand in the way of a restore", () => {
  const world = new World({ maxBytes: 5000 });
  world.spawnMany(100, Position, Velocity);
  const roomy = new World({ maxBytes: 5000, capacity: 256 });
  roomy.register(Position, Velocity);
  roomy.restore(world.snapshot());
  expect(roomy.entityCount).toBe(100);
  checkInvariants(roomy);
});
