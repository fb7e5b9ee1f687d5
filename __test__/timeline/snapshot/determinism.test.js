import { changed, diff, Executor, record, replay } from "colonnade";
import { expect, test } from "vitest";
import { runOnDeno } from "../../support/child.js";
import { isNative } from "../../support/hosts.js";
import { checkInvariants } from "../../support/invariants.js";
import { giveInput, Life, look, openGame, play, randomFrom, step } from "./game.js";

const seeds = Array.from({ length: Number(process.env.PROPERTY_RUNS ?? 5) }, (_, seed) => seed);

test("games differ from each other, and from tick to tick", () => {
  const hashes = [0, 1].flatMap((seed) => play(seed).filter((_, at) => at % 2 === 1));
  expect(new Set(hashes).size).toBe(hashes.length);
});

if (isNative)
  test.each([0, 2, 3])("game %i is alike on one thread and on four", (seed) => {
    const [one, four] = [1, 4].map((threads) => new Executor({ threads }));
    const options = { ticks: 12, crowd: 12_000 };
    expect(play(seed, { ...options, executor: four })).toEqual(
      play(seed, { ...options, executor: one }),
    );
    expect(four.stats().parallelBatches).toBeGreaterThan(0);
  });

test("games are alike on Node and on Deno", () => {
  const printed = runOnDeno(`import { play } from "${new URL("game.js", import.meta.url)}";
    console.log(JSON.stringify([0, 1, 2].map((seed) => play(seed))));`);
  expect(JSON.parse(printed)).toEqual([0, 1, 2].map((seed) => play(seed)));
});

test.each(seeds)(
  "game %i is alike with extra reads, and with its journal drained eagerly",
  (seed) => {
    const [plain, random] = [play(seed), randomFrom(seed)];
    const meddle = (game, isAfterTick) => {
      look(game.world, random);
      // A reader makes a comparison, which between two writes would be more than a look.
      if (isAfterTick) game.world.reader(changed(Life)).each(() => {});
      return game;
    };
    expect(play(seed, { meddle, order: -1, checks: false })).toEqual(plain);
    expect(play(seed, { maxBytes: 400_000 })).toEqual(plain);
  },
);

test.each(seeds)("game %i is alike when it moves to a fresh world at any point", (seed) => {
  const random = randomFrom(seed);
  const meddle = (game) => {
    if (random(3) > 0) return game;
    const bytes = game.world.snapshot({ history: true });
    const next = openGame(seed, { order: random(2) });
    next.world.restore(bytes);
    checkInvariants(next.world);
    expect(diff(next.world.snapshot(), bytes)).toBe(null);
    expect(Buffer.compare(next.world.snapshot({ history: true }), bytes)).toBe(0);
    game.world.dispose();
    return next;
  };
  expect(play(seed, { meddle })).toEqual(play(seed));
});

test.each(seeds)("game %i is alike with rollbacks, and restores into its own future", (seed) => {
  const random = randomFrom(seed);
  let [saved, reached] = [undefined, 0];
  const meddle = (game, isAfterTick) => {
    const { world, past } = game;
    if (!isAfterTick || world.tick <= reached) return game;
    reached = world.tick;
    const choice = random(6);
    if (choice === 0) past.rollback(Math.max(0, world.tick - random(7)));
    if (choice === 1) saved = world.snapshot({ history: true });
    if (choice === 2 && saved) world.restore(saved);
    checkInvariants(world);
    return game;
  };
  expect(play(seed, { meddle })).toEqual(play(seed));
});

test.each(seeds)("game %i can be recorded from its middle, and replayed elsewhere", (seed) => {
  const { world } = openGame(seed);
  let recording;
  while (world.tick < 40) {
    if (world.tick === seed % 10) recording = record(world);
    giveInput(seed, world, recording ? world.commands : world);
    if (world.tick % 7 === 6) world.commands.flush();
    step(world);
  }
  const { world: other } = openGame(seed, { order: -1 });
  expect(replay(other, recording.stop()).ticks).toBe(40 - (seed % 10));
  expect(diff(other.snapshot(), world.snapshot())).toBe(null);
});
