// What a client that lies can and cannot get from `peer.receive`.
import { history, system } from "colonnade";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";
import { randomFrom } from "../timeline/snapshot/game.js";
import { Gun, Input, NET, openWorld, Position, Velocity } from "./game.js";
import { CLEAN, Match } from "./match.js";

const RUNS = 200 * Number(process.env.PROPERTY_RUNS ?? 100);
const IDLE = { turn: 0, thrust: 0, fire: false };
const f32 = (value) => [...new Uint8Array(Float32Array.of(value).buffer)];

/** As docs/reference/wire-format.md has it: one input, `repeats` more of the same, and a moment. */
function message(tick, { turn = 0, thrust = 0, fire = 0, repeats = 0, moment = [] } = {}) {
  const head = 0x80 | (moment.length > 0 ? 0x40 : 0) | repeats;
  return Uint8Array.of(0x84, tick, tick >> 8, head, 7, ...f32(turn), thrust, fire, ...moment);
}

function served(ticks = 300) {
  const world = openWorld();
  const [net, past] = [new Replicator(world, NET), history(world, { ticks: 100 })];
  const entity = world.spawn(Position({ x: 9, y: 9 }), Velocity, Gun);
  const peer = net.connect({ entity });
  const step = () => {
    world.step();
    net.encode(() => {});
    return world.get(entity, Input);
  };
  while (world.tick < ticks) step();
  return { world, past, peer, entity, step };
}

test("values are clamped, and what is not finite is refused whole", () => {
  const { world, peer, step } = served();
  for (const turn of [Number.NaN, Infinity])
    expect(peer.receive(message(world.tick + 1, { turn, fire: 1 }))).toBe(false);
  expect(step()).toEqual(IDLE);
  expect(peer.receive(message(world.tick + 1, { turn: -1e30, thrust: 127, fire: 200 }))).toBe(true);
  expect(step()).toEqual({ turn: -1, thrust: 1, fire: true });
});

test("the last input is held for a quarter of a second, without its press", () => {
  const { world, peer, step } = served();
  peer.receive(message(world.tick + 1, { thrust: 1, fire: 1 }));
  const held = Array(15).fill({ ...IDLE, thrust: 1 });
  expect(Array.from({ length: 17 }, step)).toEqual([
    { turn: 0, thrust: 1, fire: true },
    ...held,
    IDLE,
  ]);
});

test("a flood gains no more than one input for each tick, and one command", () => {
  const { world, peer, entity, step } = served();
  for (let tick = 0; tick < 50; tick++) {
    for (let ahead = -100; ahead < 100; ahead++)
      peer.receive(message(world.tick + ahead, { fire: 1, repeats: 63 }));
    expect(world.commands.pending).toBe(0);
    step();
  }
  expect(world.get(entity, Gun.pulls)).toBe(50);
});

test("an input for a tick cannot be changed, and one of the far future or past is refused", () => {
  const { world, peer, step } = served(1000);
  const taken = [500, -500, 30_000].map((off) =>
    peer.receive(message(world.tick + off, { fire: 1 })),
  );
  expect(taken).toEqual([false, false, false]);
  for (const thrust of [1, 255]) peer.receive(message(world.tick + 1, { thrust }));
  expect(step()).toEqual({ ...IDLE, thrust: 1 });
});

test.each([
  ["long ago", [0xff, 0x01, 1, 0], 30],
  ["in the future", [0, 100, 255], 0],
  ["a blend across 20 ticks", [25, 20, 128], 14],
])("a screen that was %s is judged by whole ticks within half a second", (_, moment, back) => {
  const { world, past, peer, entity, step } = served();
  const seen = [];
  const look = () =>
    seen.push(past.seenBy(entity).get(entity, Position.y), past.seenBy(entity).tick);
  world.addSystems(system({ name: "look", run: look }));
  const { tick } = world;
  peer.receive(message(tick + 1, { moment }));
  step();
  expect(seen).toEqual([9, tick - back]);
});

test("any bytes leave the input in range, and another player without a correction", () => {
  const match = new Match(CLEAN);
  const [{ world, net }, honest, random] = [match, match.join(), randomFrom(1)];
  const entity = match.spawnShip();
  const peers = [true, false].map((reliable) => net.connect({ entity, reliable }));
  for (const peer of peers) match.downs.set(peer, () => {});
  const [pilot, counts] = [match.pilot(), [0, 0]];
  for (let run = 1; run <= RUNS; run++) {
    const moment = random(2) ? [random(256), random(256), random(256)] : [];
    const bytes = [
      ...message(world.tick + random(40) - 20, {
        turn: random(5) - 2,
        repeats: random(64),
        moment,
      }),
    ];
    for (let edits = random(4); edits > 0; edits--)
      bytes.splice(
        random(bytes.length),
        random(3),
        ...Array.from({ length: random(5) }, () => random(256)),
      );
    counts[Number(peers[run % 2].receive(Buffer.from([0, ...bytes]).subarray(1)))]++;
    if (run % 100 > 0) continue;
    match.run(1, pilot);
    const { turn, thrust } = world.get(entity, Input);
    expect(Math.abs(turn) <= 1 && Math.abs(thrust) <= 1).toBe(true);
  }
  for (const other of [null, "text", {}, [0x84], new Uint8Array(1e6).fill(0x84)])
    expect(peers[0].receive(other)).toBe(false);
  expect(Math.min(...counts)).toBeGreaterThan(RUNS / 10);
  expect([honest.corrections, world.commands.failed]).toEqual([[], 0]);
});
