// Events, pauses, budgets and acknowledgements.
import { component, event, t, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { refusal } from "../support/fixtures.js";
import {
  deliver,
  drain,
  Game,
  Grid,
  Health,
  Hit,
  listen,
  Match,
  MODES,
  Owner,
  Position,
  randomness,
  sealed,
  seen,
} from "./support.js";

const Letter = event("Letter", { text: t.string(2000) });
const Blob = component("Blob", { text: t.string(2000) });

describe.each(MODES)("%s", (_, mode) => {
  test("an event arrives with the state of its tick, also after a pause", () => {
    const game = new Game({ components: [Health, Hit] });
    const { peer, replica, packets } = game.join(mode);
    const hits = replica.reader(Hit);
    const victim = game.world.spawn(Health);
    game.world.emit(Hit, { victim, damage: 1 });
    game.tick();
    expect(drain(hits)).toEqual([{ victim, damage: 1 }]);
    peer.paused = true;
    for (const damage of [2, 3]) {
      game.world.emit(Hit, { victim, damage });
      game.world.set(victim, Health.now, damage);
      game.tick();
    }
    expect(packets.length).toBe(1);
    peer.paused = false;
    game.tick();
    expect([hits.count, replica.get(victim, Health.now)]).toEqual([2, 3]);
    expect(drain(hits).map((it) => it.damage)).toEqual([2, 3]);
  });

  test.each([
    ["seeing", [true, true, false]],
    ["owner", [false, true, false]],
  ])("an event about an entity that has just died goes by %s", (rule, reached) => {
    const components = [Position, { component: Hit, to: { [rule]: Hit.victim } }];
    const game = new Game({ components, owner: Owner.player, interest: Grid });
    const players = [0, 1, 99].map((x) => game.world.spawn(Position({ x })));
    const readers = players.map((it) =>
      game.join({ ...mode, entity: it, radius: 5 }).replica.reader(Hit),
    );
    const victim = game.world.spawn(Position, Owner({ player: players[1] }));
    game.tick();
    game.world.emit(Hit, { victim });
    game.world.emit(Hit, { victim: null });
    game.world.despawn(victim);
    game.world.spawn(Position({ x: 99 }), Owner({ player: players[2] }));
    game.tick();
    expect(readers.map((it) => it.count)).toEqual(reached.map(Number));
  });

  test("a peer for which too many events wait starts again, and a burst alone does not", () => {
    const game = new Game({ components: [Health, Letter] });
    const clients = [game.join(mode), game.join(mode)];
    const readers = clients.map(({ replica }) => replica.reader(Letter));
    const entity = game.world.spawn(Health);
    game.tick();
    const restores = clients.map(({ replica }) => {
      const log = [];
      replica.on("restore", () => log.push(replica.tick));
      return log;
    });
    clients[1].peer.paused = true;
    for (let i = 0; i < 1000; i++) game.world.emit(Letter, { text: "x".repeat(2000) });
    game.tick();
    clients[1].peer.paused = false;
    game.tick();
    expect([readers.map((it) => it.count), restores]).toEqual([
      [1000, 0],
      [[], [3]],
    ]);
    expect(seen(clients[1].replica)).toEqual([entity]);
  });

  test("events past the world's retention are dropped, and all goes on", () => {
    const game = new Game({ components: [Hit] }, { world: new World({ retention: 4 }) });
    const hits = game.join(mode).replica.reader(Hit);
    for (let damage = 0; damage < 6; damage++) game.world.emit(Hit, { damage });
    game.tick();
    expect(drain(hits).map((it) => it.damage)).toEqual([4, 5]);
  });

  test("a budget is kept and used, and serves the near more often than the far", () => {
    const game = new Game({ components: [Position, Match], interest: Grid });
    const { world } = game;
    world.set(Match.round, 2);
    const line = Array.from({ length: 200 }, (_, x) => world.spawn(Position({ x: 199 - x })));
    const { replica, packets } = game.join({
      ...mode,
      entity: line[199],
      radius: 200,
      maxBytes: 200,
    });
    game.tick();
    expect([seen(replica).length > 7, replica.get(Match.round)]).toEqual([true, 2]);
    expect(seen(replica)).toEqual(line.slice(-replica.entityCount));
    const [log, random] = [listen(replica, ["change"]), randomness(0)];
    for (let tick = 0; tick < 200; tick++) {
      world.scatter(
        line,
        Position.y,
        line.map(() => random.next()),
      );
      game.tick();
    }
    const updatesOf = (entity) => log.filter((it) => it[1] === entity).length;
    expect(updatesOf(line[1])).toBeGreaterThan(5);
    expect(updatesOf(line[198])).toBeGreaterThan(3 * updatesOf(line[1]));
    const lengths = packets.map((it) => it.length);
    expect(Math.max(...lengths)).toBeLessThanOrEqual(200);
    expect(Math.min(...lengths)).toBeGreaterThan(160);

    world.despawnMany(line.slice(0, 100));
    game.tick(2);
    expect(seen(replica)).toEqual(line.slice(100));
  });

  test("a peer that lags gets full packets, and catches up if a tick's changes fit in one", () => {
    const game = new Game({ components: [Position], quantize: [[Position.x, 0.01]] });
    const { world } = game;
    const random = randomness(0);
    const crowd = [...world.spawnMany(3000, Position)].filter(() => random.next() < 0.2);
    const moving = new Set(crowd);
    world.despawnMany([...world.query(Position)].filter((it) => !moving.has(it)));
    const speeds = crowd.map(() => random.next());
    const { replica, packets, peer } = game.join({ ...mode, maxBytes: 700 });
    for (let tick = 1; tick <= 100; tick++) {
      const places = speeds.map((speed) => speed * tick);
      world.scatter(crowd, Position.x, places);
      game.tick();
      expect(packets.at(-1).length).toBeLessThanOrEqual(700);
      if (peer.stats().waiting > 0) expect(packets.at(-1).length).toBeGreaterThan(680);
    }
    expect(packets[1].length).toBeGreaterThan(680);
    for (const it of crowd)
      expect(Math.abs(replica.get(it, Position.x) - world.get(it, Position.x))).toBeLessThan(0.01);
  });

  test("a stream of removals holds up neither a large entity nor those behind it", () => {
    const game = new Game({ components: [Health, Blob] });
    const { replica } = game.join({ ...mode, maxBytes: 100 });
    const crowd = game.world.spawnMany(40, Health);
    game.tick(10);
    const large = game.world.spawn(Blob({ text: "x".repeat(1000) }));
    const small = game.world.spawn(Health);
    for (const entity of crowd.slice(0, 6)) {
      game.world.despawn(entity);
      game.tick();
    }
    expect([replica.isAlive(large), replica.isAlive(small)]).toEqual([true, true]);
    expect(replica.isAlive(crowd[4])).toBe(false);
  });

  test("what is larger than the budget goes alone", () => {
    const game = new Game({ components: [Health, Blob, Letter] });
    const { replica, packets } = game.join({ ...mode, maxBytes: 100 });
    const letters = replica.reader(Letter);
    const text = "x".repeat(1000);
    game.world.spawnMany(30, Health);
    game.world.spawnMany(2, Blob({ text }));
    game.world.emit(Letter, { text });
    const held = () => replica.entityCount + letters.count;
    for (let tick = 0; tick < 12; tick++) {
      const before = held();
      game.tick();
      if (packets.at(-1).length > 100) expect(held() - before).toBe(1);
    }
    expect([held(), packets.filter((it) => it.length > 100).length]).toEqual([33, 3]);
  });
});

describe("acknowledgements", () => {
  function twoClients() {
    const game = new Game({ components: [Health] });
    const entity = game.world.spawn(Health);
    const clients = [0, 1].map(() => game.join({ reliable: false }));
    game.tick(3);
    game.world.set(entity, Health.now, 1);
    game.encode();
    return { game, entity, clients };
  }
  function altered(ack, change) {
    const body = ack.slice(0, -4);
    change(new DataView(body.buffer));
    return sealed(body);
  }

  test("that are garbage, another's or of the future change nothing", () => {
    const { game, entity, clients } = twoClients();
    const [{ peer, replica, packets }, other] = clients;
    const own = replica.ack();
    const of = (newest) => altered(own, (view) => view.setBigUint64(5, newest, true));
    deliver(other, other.packets.at(-1));
    const detached = own.slice();
    structuredClone(detached, { transfer: [detached.buffer] });
    const random = randomness(1);
    const refused = [
      ...[undefined, null, "text", 21, {}, [...own], Symbol(), detached, detached.buffer],
      ...[new Uint8Array(0), new Uint8Array(1 << 24), own.slice(1), packets[1]],
      ...[4n, 131n, 2n ** 32n + 3n, 2n ** 64n - 1n].map(of),
      other.replica.ack(),
      altered(of(3n), (view) => view.setUint8(0, 1)),
      ...Array.from(own, (_, at) => of(3n).map((byte, place) => (place === at ? byte ^ 1 : byte))),
      ...Array.from({ length: 2000 }, () => sealed(own.slice(0, -4).map(() => random.below(256)))),
    ];
    expect(refused.filter((it) => peer.ack(it))).toEqual([]);
    for (let i = 0; i < 100_000; i++) peer.ack(own);
    game.tick();
    expect(clients.map((it) => it.replica.get(entity, Health.now))).toEqual([1, 1]);
  });

  test("that lie spoil only the liar's replica", () => {
    const { game, entity, clients } = twoClients();
    const lie = altered(clients[0].replica.ack(), (view) => view.setBigUint64(5, 3n, true));
    expect(clients[0].peer.ack(lie)).toBe(true);
    refusal(() => game.tick(), "BAD_PACKET", /builds on a packet that this replica lacks/);
    expect(clients.map((it) => it.replica.get(entity, Health.now))).toEqual([100, 1]);
  });

  test("are taken in any form of bytes, and not by a reliable peer", () => {
    const { game, clients } = twoClients();
    const ack = clients[0].replica.ack();
    const shared = new Uint8Array(new SharedArrayBuffer(ack.length));
    shared.set(ack);
    const forms = [
      ack.buffer,
      Buffer.from([0, ...ack]).subarray(1),
      new DataView(ack.buffer),
      shared,
    ];
    expect(forms.map((it) => clients[0].peer.ack(it))).toEqual([true, true, true, true]);
    const reliable = game.join();
    game.tick();
    expect(reliable.peer.ack(reliable.replica.ack())).toBe(false);
  });

  test.each([1, 31, 120])("that come %i packets late still stop the repeats", (delay) => {
    const game = new Game({ components: [Health] });
    const { peer, replica, packets } = game.join({ reliable: false });
    game.world.spawnMany(50, Health);
    const [acks, restores] = [[], []];
    replica.on("restore", () => restores.push(replica.tick));
    for (let tick = 0; tick < 400; tick++) {
      game.encode();
      replica.apply(packets.at(-1));
      acks.push(replica.ack());
      peer.ack(acks[tick - delay]);
    }
    expect([restores.length, packets.at(-1).length]).toEqual([1, 18]);
  });

  test("that stop make the peer start again, without what died meanwhile", () => {
    const { game, entity, clients } = twoClients();
    game.world.despawn(entity);
    const young = game.world.spawnMany(2, Health);
    game.world.despawn(young[0]);
    for (let i = 0; i < 300; i++) game.encode();
    game.tick();
    expect(seen(clients[0].replica)).toEqual([young[1]]);
    expect(clients[0].replica.apply(clients[0].packets[5])).toBe(false);
  });

  test("that never come cost bounded memory, and so do a pause and overrides", () => {
    const growth = runModule(
      `import { component, event, t, World } from "colonnade";
      import { Replicator } from "colonnade/replication";
      const [Unit, Noise] = [component("Unit", ["x"]), event("Noise", { text: t.string(200) })];
      const world = new World();
      const net = new Replicator(world, { components: [Unit, Noise] });
      const peers = [{ reliable: false }, { reliable: false, maxBytes: 64 }, {}].map((it) => net.connect(it));
      peers[2].paused = true;
      function resident(ticks) {
        for (let tick = 0; tick < ticks; tick++) {
          const units = world.spawnMany(200, Unit);
          for (const unit of units) peers[2].hide(unit);
          for (let i = 0; i < 20; i++) world.emit(Noise, { text: "x".repeat(200) });
          net.encode(() => {});
          world.despawnMany(units);
          if (tick % 200 === 0) gc();
        }
        return process.memoryUsage.rss();
      }
      const before = resident(1500);
      console.log((resident(5000) - before) / 2 ** 20);`,
      ["--expose-gc"],
    );
    // The events alone come to 20 MiB for each peer.
    expect(Number(growth)).toBeLessThan(12);
  });
});

test.each([101, 0, Infinity])("a budget sends the nearest first, with a radius of %d", (radius) => {
  const game = new Game({ components: [Position], interest: Grid });
  const { world, net } = game;
  for (let x = 100; x > 0; x--) world.spawn(Position({ x }));
  const views = [net.view({ sources: world.query(Position), radius: 1 })];
  const { replica } = game.join({ entity: world.spawn(Position), radius, views, maxBytes: 160 });
  game.tick();
  const places = seen(replica).map((entity) => replica.get(entity, Position.x));
  expect(places.length).toBeGreaterThan(3);
  expect(Math.max(...places)).toBe(places.length - 1);
});
