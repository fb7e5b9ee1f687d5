// The fixtures were written by the release that brought their format. They are never written again.
import { readFileSync } from "node:fs";
import { ChildOf, component, diff, isEcsError, record, replay, World } from "colonnade";
import { expect, test } from "vitest";
import { replaced, resealed } from "../../support/altered.js";
import { refusal } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";
import { Bag, Ledger, openGame, randomFrom, step, Unit } from "./game.js";
import { openSecondGame, playUntil } from "./second-game.js";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}.bin`, import.meta.url));

test("a snapshot of format 1 opens whole", () => {
  const { world } = openGame(0);
  world.restore(fixture("snapshot-1"));
  expect([world.tick, world.entityCount, world.get(Ledger.sum)]).toEqual([26, 40, 95645102]);
  expect(world.get(16777242, Bag)).toEqual({ items: [8, Number.NaN] });
  expect(world.get(16777242, Unit)).toMatchObject({
    kind: "tank",
    trail: new Float32Array([Number.NaN, -0, 1]),
  });
  expect(world.hash()).toBe(6615089008182541976n);
});

test("a snapshot of format 1 keeps its history, also in the next format", () => {
  const [{ world, past }, { world: other }] = [openGame(0), openGame(0)];
  world.restore(fixture("snapshot-1-history"));
  expect([past.oldest, world.hash()]).toEqual([16, 6615089008182541976n]);
  other.restore(world.snapshot({ history: true }));
  expect(other.snapshot({ history: true })).toEqual(world.snapshot({ history: true }));
  past.rollback(16);
  expect(world.hash()).toBe(8129378712217896939n);
});

test("a command log of format 1 replays", () => {
  const { world } = openGame(0);
  expect(replay(world, fixture("command-log-1")).ticks).toBe(30);
  expect(world.hash()).toBe(4847682304380446612n);
});

test("a snapshot of format 2 opens whole, and this platform writes the same bytes", () => {
  const [{ world: first }, { world, past }] = [openSecondGame(), openSecondGame()];
  playUntil(first, 22);
  expect(Buffer.compare(first.snapshot(), fixture("snapshot-2"))).toBe(0);
  expect(Buffer.compare(first.snapshot({ history: true }), fixture("snapshot-2-history"))).toBe(0);
  world.restore(fixture("snapshot-2-history"));
  expect([past.oldest, world.entityCount, world.commands.pending]).toEqual([12, 48, 1]);
  expect(world.hash()).toBe(13130055606843392199n);
  playUntil(world, 30);
  expect(world.hash()).toBe(17643382732213131993n);
});

test("a command log of format 2 replays", () => {
  const { world } = openSecondGame();
  expect(replay(world, fixture("command-log-2")).ticks).toBe(30);
  expect(world.hash()).toBe(17643382732213131993n);
});

const readers = [
  ["snapshot-2", (world, bytes) => world.restore(bytes)],
  ["snapshot-1", (world, bytes) => world.restore(bytes)],
  ["command-log-1", (world, bytes) => replay(world, bytes, { until: 0 })],
];

test.each(readers)("%s is refused if cut, altered, extended or newer", async (name, read) => {
  const { world } = openGame(0);
  step(world);
  const [bytes, before] = [fixture(name), world.snapshot({ history: true })];
  for (let at = 0; at < bytes.length; at += at < 40 ? 1 : 97) {
    refusal(() => read(world, bytes.subarray(0, at)), "DAMAGED_DATA", /is cut/);
    if (at < 8 || at > 11)
      refusal(() => read(world, bytes.with(at, bytes[at] ^ 4)), "DAMAGED_DATA");
  }
  refusal(
    () => read(world, Buffer.concat([bytes, Buffer.from("\n")])),
    "DAMAGED_DATA",
    /more bytes follow/,
  );
  refusal(() => read(world, Buffer.from(bytes.toString("base64"))), "DAMAGED_DATA", /are not a/);
  refusal(() => read(world, bytes.with(8, 3)), "NEWER_FORMAT", /format 3.*upgrade/);
  expect(await resealed(bytes)).toEqual(bytes);
  expect(world.snapshot({ history: true })).toEqual(before);
});

test("a snapshot with a right checksum and impossible contents is refused", async () => {
  const world = new World();
  const all = world.spawnMany(5, component("Body", ["x"]));
  world.despawn(all[4]);
  world.add(all[0], ChildOf(all[2]));
  world.add(all[1], ChildOf(all[3]));
  const bytes = world.snapshot();
  const words = (...numbers) => new Uint32Array(numbers);
  const targets = (...entities) => new Float64Array(entities);
  const vast = Buffer.from(bytes.subarray(0, 100));
  vast.writeUInt32LE(2 ** 32 - 1, 56);
  for (const [altered, message] of [
    [replaced(bytes, words(4, 0, 1, 2, 3), words(4, 0, 1, 1, 3)), /an entity twice/],
    [replaced(bytes, words(4, 0, 1, 2, 3), words(4, 0, 1, 2, 4)), /not alive/],
    [replaced(bytes, words(-2, 1, 2, 2, 4), words(-2, 1, 2, 2, 3)), /free slots/],
    [replaced(bytes, targets(all[2], all[3]), targets(all[2], all[4])), /dangling pair/],
    [replaced(bytes, targets(all[2], all[3]), targets(all[2], Number.NaN)), /without a target/],
    [resealed(vast), /a length reaches past its end/],
  ]) {
    const sealed = await altered;
    refusal(() => world.restore(sealed), "DAMAGED_DATA", message);
    refusal(() => diff(bytes, sealed), "DAMAGED_DATA", message);
  }
  const cyclic = await replaced(bytes, targets(all[2], all[3]), targets(all[1], all[0]));
  refusal(() => world.restore(cyclic), "SNAPSHOT_MISMATCH", /cycle/);
  expect(world.snapshot()).toEqual(bytes);
});

test("a log with a malformed command is refused before the world changes", async () => {
  const world = new World();
  const recording = record(world);
  world.commands.spawn();
  world.step();
  const log = recording.stop();
  for (const text of ['["spawn",1]', '["spawn",0,', '["set",0  ]', '{"a":"bcd"}']) {
    const altered = await replaced(log, '["spawn",0]', text);
    refusal(() => replay(world, altered), "DAMAGED_DATA", /command/);
    expect(world.tick).toBe(1);
  }
});

test.each(readers)(
  "%s, altered past its checksum, is refused or leaves a sound world",
  async (name, read) => {
    const [bytes, random] = [fixture(name), randomFrom(1)];
    const { world } = openGame(0);
    const outcomes = new Set();
    for (let run = 0; run < 100 * Number(process.env.PROPERTY_RUNS ?? 6); run++) {
      const altered = Buffer.from(bytes);
      for (let count = 1 + random(2); count > 0; count--) {
        const at = 20 + random(bytes.length - 28);
        altered[at] = [random(256), random(3), altered[at] + 1, bytes[random(bytes.length)]][
          random(4)
        ];
      }
      const [sealed, before] = [await resealed(altered), world.hash()];
      try {
        read(world, sealed);
        outcomes.add("accepted");
      } catch (error) {
        if (!isEcsError(error) || error.code === "INTERNAL") throw error;
        outcomes.add(error.code);
        if (error.code !== "REPLAY_DIVERGED") expect(world.hash(), error.message).toBe(before);
      }
      checkInvariants(world);
    }
    expect([...outcomes]).toEqual(expect.arrayContaining(["accepted", "DAMAGED_DATA"]));
  },
);
