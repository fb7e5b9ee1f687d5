import { history, record, replay, system } from "colonnade";
import { describe, expect, test } from "vitest";
import { checkInvariants } from "../support/invariants.js";
import * as served from "./game.js";
import { CLEAN, client, DT, LOSSY, Match, watch } from "./match.js";

const { Disarmed, Gun, Input, Position, Velocity } = served;
const MINUTE = 3600;
const upTo = (count) => Array.from({ length: count }, (_, at) => at + 1);
const NETWORKS = [
  ["a reliable", CLEAN],
  ["a lossy", LOSSY],
];

test.each([
  ["reliable", 1, CLEAN, 0],
  ["reliable", 3, CLEAN, 0],
  ["lossy", 1, LOSSY, 2],
  ["lossy", 3, LOSSY, 2],
])("a minute on a %s link, with a packet every %i ticks", (_, every, conditions, allowed) => {
  const match = new Match({ ...conditions, every, seed: every });
  const player = match.join();
  const [pilot, seen, before] = [match.pilot(), watch(player), player.bytesSent];
  match.run(MINUTE, pilot);
  const bytes = player.bytesSent - before;
  match.run(120);
  const { entered, exits, cancelled, pulls } = seen();
  expect(client.host).toBe("wasm");
  expect(player.corrections.length).toBeLessThanOrEqual(allowed);
  expect(match.world.get(player.entity, Gun.pulls)).toBe(pilot.presses);
  expect(bytes / 60).toBeLessThan(conditions.loss ? 1500 : 1000);
  expect(player.game.stats().roundTrip).toBeCloseTo(0.18, 1);
  checkInvariants(match.world);
  if (player.corrections.length > 0) return;
  expect([pulls, cancelled]).toEqual([upTo(pilot.presses), []]);
  expect([entered.length, new Set(entered).size]).toEqual([2 * pilot.presses, 2 * pilot.presses]);
  expect(exits).toEqual(entered.map(() => "despawned"));
});

describe.each(NETWORKS)("on %s link", (_, conditions) => {
  const joined = (options) => {
    const match = new Match({ ...conditions, ...options });
    return [match, match.join()];
  };

  /** Two seconds on, it predicts rightly, and every press counts. */
  function expectToRecover(match, player) {
    match.run(180, match.pilot());
    match.run(60);
    const [pilot, pulls] = [match.pilot(), match.world.get(player.entity, Gun.pulls)];
    player.corrections = [];
    match.run(300, pilot);
    match.run(60);
    expect(player.corrections).toEqual([]);
    expect(match.world.get(player.entity, Gun.pulls) - pulls).toBe(pilot.presses);
    expect(player.game.entity).toBe(player.entity);
    expect(player.game.stats().lead / 60).toBeLessThan(player.game.stats().roundTrip + 0.15);
  }

  test("a key answers in the next frame, and the server within five ticks of the earliest", () => {
    const [match, player] = joined();
    const { x } = player.place;
    player.frame({ thrust: 1, fire: true });
    expect([player.place.x > x, player.game.view.query(client.Shot).count]).toEqual([true, 2]);
    let ticks = 0;
    match.players = [];
    for (; match.world.get(player.entity, Input.thrust) === 0; ticks++) match.run(1);
    expect(ticks).toBeLessThanOrEqual(Math.ceil(conditions.latency / DT) + 5);
  });

  test("a push gives one correction that names it, and the view glides to the truth", () => {
    const [match, player] = joined();
    const places = [];
    match.world.set(player.entity, Position.y, 42.7);
    const tick = match.world.tick + 1;
    match.run(60, undefined, () => places.push(player.place.y));
    const [{ field, ...correction }, ...others] = player.corrections;
    const [predicted, actual] = [32.7, 42.7].map(Math.fround);
    expect([field, others]).toEqual([client.Position.y, []]);
    expect(correction).toMatchObject({ entity: player.entity, predicted, actual });
    expect(correction.tick - tick).toBeLessThanOrEqual(conditions.loss ? 2 : 0);
    expect(JSON.parse(JSON.stringify(player.corrections))[0].field).toBe("Position.y");
    const first = places.findIndex((it) => it > predicted);
    expect(places[first + 30]).toBeGreaterThan(actual - 0.1);
    expect(Math.max(...places.slice(1).map((it, at) => Math.abs(it - places[at])))).toBeLessThan(2);
  });

  test("a teleport is not smoothed", () => {
    const [match, player] = joined();
    const places = new Set();
    match.world.set(player.entity, Position.y, 50);
    match.net.teleport(player.entity);
    match.run(30, undefined, () => places.add(player.place.y));
    expect([...places]).toEqual([Math.fround(32.7), 50]);
  });

  test("what the server refuses is cancelled", () => {
    const [match, player] = joined();
    const seen = watch(player);
    match.world.add(player.entity, Disarmed);
    match.run(60, (count) => ({ fire: count === 0 }));
    expect(seen()).toMatchObject({ exits: ["cancelled", "cancelled"], pulls: [1], cancelled: [1] });
  });

  test("another player's shots and events are seen once, in the past", () => {
    const [match, ann] = joined({ loss: 0, repeats: 0, reordering: 0 });
    const [bob, seen] = [match.join(), watch(ann)];
    match.run(100, (count, player) => ({ fire: player === bob && count === 0 }));
    expect(seen()).toMatchObject({ exits: ["despawned", "despawned"], pulls: [1], cancelled: [] });
    expect(ann.corrections).toEqual([]);
  });

  test("what it owns comes exact and at once, behind a budget that others wait for", () => {
    const match = new Match(conditions);
    for (let count = 0; count < 300; count++)
      match.world.spawn(Position({ x: 5, y: 40 }), Velocity({ x: count / 30, y: 1 }));
    const player = match.join({ maxBytes: 200 });
    match.run(600);
    expectToRecover(match, player);
    expect(player.peer.stats().waiting).toBeGreaterThan(100);
  });

  test.each([1, 3, 6])(
    "a shot at a drawn centre hits it, with a packet every %i ticks",
    (every) => {
      const [match, player] = joined({ every });
      const { world, net, past } = match;
      const target = world.spawn(Position({ x: 30, y: 50 }));
      const [aims, judged] = [[], []];
      const strafe = () => {
        const x = world.get(target, Position.x) + (world.tick % 14 < 7 ? 0.5 : -0.5);
        world.set(target, Position.x, x + (world.tick % 50 === 0 ? 20 : 0));
        if (world.tick % 50 === 0) net.teleport(target);
      };
      const judge = (input, { entity }) => {
        if (input.fire) judged.push(past.seenBy(entity).get(target, Position.x));
      };
      world.addSystems(
        system({ name: "strafe", run: strafe }),
        system({ name: "judge", query: [Input], each: judge }),
      );
      match.run(120);
      match.run(700, (count) => {
        if (count % 3 > 0 || count > 600) return {};
        aims.push(player.game.view.get(target, client.Position.x));
        return { fire: true };
      });
      expect(judged.length).toBe(aims.length);
      expect(aims.filter((x, at) => Math.abs(x - judged[at]) > 0.02)).toEqual([]);
    },
  );

  test.each([
    ["a clock that is 2% fast", (_, player) => Object.assign(player, { pace: 1.02 })],
    ["a clock that is 2% slow", (_, player) => Object.assign(player, { pace: 0.98 })],
    ["a route that is 200 ms longer", ({ network }) => network.configure({ latency: 0.175 })],
    [
      "a route that is 200 ms shorter",
      (match) => {
        match.network.configure({ latency: 0.175 });
        match.run(200);
        match.network.configure({ latency: 0.075 });
      },
    ],
    [
      "a ten-second pause",
      (match, player) => {
        player.isAsleep = true;
        match.run(600);
        player.isAsleep = false;
      },
    ],
    [
      "a pause that its clock leaves out",
      (match, player) => {
        match.players = [];
        match.run(600);
        match.players = [player];
      },
    ],
    [
      "a server that stands still for ten seconds",
      (match, player) => {
        for (let count = 0; count < 600; count++) {
          player.frame({});
          match.network.advance(DT);
        }
      },
    ],
    ["a reconnection", (_, player) => player.connect()],
    [
      "a new entity",
      (match, player) => {
        match.world.despawn(player.entity);
        player.entity = match.spawnShip();
        player.peer.update({ entity: player.entity });
      },
    ],
    ["a rollback", ({ past, world }) => past.rollback(world.tick - 30)],
    ["a restore", ({ world }) => world.restore(world.snapshot())],
  ])("it recovers from %s", (_, disturb) => {
    const [match, player] = joined();
    match.run(100, match.pilot());
    disturb(match, player);
    expectToRecover(match, player);
  });

  test("ticks that the server runs again get the same inputs", () => {
    const [match, player] = joined();
    const { world, past } = match;
    match.run(200, match.pilot(), (count) => {
      if (count % 25 > 0) return;
      const [tick, hash] = [world.tick, world.hash()];
      past.rollback(tick - 20);
      while (world.tick < tick) world.step();
      expect(world.hash()).toBe(hash);
    });
    // Two lost messages in a row cause a correction, with rollbacks or without.
    const [plain, twin] = joined();
    plain.run(200, plain.pilot());
    expect([world.hash(), player.corrections]).toEqual([plain.world.hash(), twin.corrections]);
  });
});

test("a recorded match replays, with what each shooter saw", () => {
  const seeing = (past, ticks) =>
    system({
      name: "see",
      query: [Input],
      each: (input, { entity }) => input.fire && ticks.push(past.seenBy(entity).tick),
    });
  const [match, live, replayed] = [new Match({ ...LOSSY, every: 3 }), [], []];
  match.world.addSystems(seeing(match.past, live));
  match.join();
  const recording = record(match.world);
  match.run(300, match.pilot());
  const world = served.openWorld();
  world.register(...match.world.definitions());
  world.addSystems(seeing(history(world, { ticks: 60 }), replayed));
  expect(replay(world, recording.stop()).ticks).toBe(300);
  expect([replayed, live.some((it) => !Number.isInteger(it))]).toEqual([live, true]);
});

test("a client that lacks a system is told the field that it writes", () => {
  const match = new Match(CLEAN);
  const player = match.join({ systems: [client.steer, client.shoot] });
  match.run(30, () => ({ thrust: 1 }));
  expect(new Set(player.corrections.map(({ field }) => field))).toEqual(
    new Set([client.Position.x]),
  );
});
