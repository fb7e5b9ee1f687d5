import { ANY, diff, Executor, explain, record, replay } from "colonnade";
import { expect, test } from "vitest";
import { runOnDeno } from "../../support/child.js";
import { isNative } from "../../support/hosts.js";
import { checkInvariants } from "../../support/invariants.js";
import { onEveryBackEnd } from "../../systems/kernel/back-ends.js";
import { randomFrom } from "./game.js";
import { Body, openSiege, playSiege, Tally, Walls } from "./siege.js";

const plain = playSiege();

test("in a siege, bodies are hurt, die and are rewarded, and walls change", () => {
  const { world } = openSiege();
  for (let tick = 0; tick < 30; tick++) world.step();
  const bodies = world.query(Body).entities();
  expect(bodies.length).toBeLessThan(850);
  expect(Math.max(...world.gather(bodies, Body.kills))).toBeGreaterThanOrEqual(200);
  expect(world.get(Tally.damage)).toBeGreaterThan(100);
  expect(world.tilemap(Walls).data.filter(Boolean).length).toBeGreaterThan(20);
  checkInvariants(world);
});

test("it is alike as `each`, on every back end, and on Deno", () => {
  expect(playSiege({ kind: "each" })).toEqual(plain);
  onEveryBackEnd(() => {
    expect(playSiege()).toEqual(plain);
    const { world, systems } = openSiege();
    return { explanation: explain(world, systems[0]) };
  });
  const printed = runOnDeno(`import { playSiege } from "${new URL("siege.js", import.meta.url)}";
    console.log(JSON.stringify([playSiege(), playSiege({ kind: "each" })]));`);
  expect(JSON.parse(printed)).toEqual([plain, plain]);
});

if (isNative)
  test("it is alike on one thread and on four", () => {
    const [one, four] = [1, 4].map((threads) => new Executor({ threads }));
    const options = { ticks: 12, crowd: 20_000 };
    expect(playSiege({ ...options, executor: four })).toEqual(
      playSiege({ ...options, executor: one }),
    );
    expect(four.stats().parallelBatches).toBeGreaterThan(0);
  });

test.each(["kernel", "each"])(
  "as %s, it is alike while observers come and go, and near a limit",
  (kind) => {
    const random = randomFrom(1);
    let stop = () => {};
    const meddle = (game) => {
      stop();
      const [event, subject] = [
        ["add", ANY],
        ["remove", Body],
        ["change", Body],
      ][random(3)];
      if (random(4) > 0) stop = game.world.on(event, subject, () => {});
      return game;
    };
    expect(playSiege({ kind, meddle })).toEqual(plain);
    expect(playSiege({ kind, maxBytes: 400_000 })).toEqual(plain);
  },
);

test.each(["kernel", "each"])(
  "as %s, it is alike with rollbacks and moves to fresh worlds",
  (kind) => {
    const random = randomFrom(2);
    let reached = 0;
    const meddle = (game) => {
      const { world, past } = game;
      if (world.tick <= reached) return game;
      reached = world.tick;
      if (random(2) === 0) past.rollback(Math.max(1, world.tick - random(6)));
      if (random(3) > 0) return game;
      const next = openSiege({ kind: random(2) ? "kernel" : "each" });
      next.world.restore(world.snapshot({ history: true }));
      world.dispose();
      return next;
    };
    expect(playSiege({ kind, meddle })).toEqual(plain);
  },
);

test("it can be recorded, and replayed as `each`", () => {
  const { world } = openSiege();
  world.step();
  const recording = record(world);
  while (world.tick < 20) world.step();
  const { world: other } = openSiege({ kind: "each" });
  expect(replay(other, recording.stop()).ticks).toBe(19);
  expect(diff(other.snapshot(), world.snapshot())).toBe(null);
});
