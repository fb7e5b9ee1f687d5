// What a replicator and its world do to each other.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { runInNewContext } from "node:vm";
import { changed, component, Executor, objectComponent, system, t, World, write } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { root, runOnDeno } from "../support/child.js";
import { refusal, Velocity } from "../support/fixtures.js";
import { isNative } from "../support/hosts.js";
import {
  Game,
  Grid,
  Health,
  Hit,
  listen,
  Match,
  Owner,
  Position,
  Secret,
  seen,
} from "./support.js";

const OPTIONS = { components: [Position, Health, Match, Hit], interest: Grid };

test("replicating changes neither the hash nor what readers, observers and searches are told", () => {
  function run(replicates) {
    const world = new World();
    const [log, entity] = [[], world.spawn(Position, Health)];
    const game = replicates ? new Game(OPTIONS, { world }) : undefined;
    game?.join({ entity, radius: 5 });
    const send = () => game?.send();
    world.register(Grid);
    world.on("change", Health, () => log.push(["observer", world.tick]));
    const hits = world.reader(Hit);
    const wander = () => {
      world.set(entity, Position.x, world.tick + 1);
      send();
      log.push(["search", world.spatial(Grid).count(world.tick, 0, 0)]);
    };
    world.addSystems(
      system({
        name: "watch",
        query: [changed(Health)],
        each: () => log.push(["reader", world.tick]),
      }),
      system({ name: "wander", run: wander }),
    );
    for (let tick = 0; tick < 4; tick++) {
      world.step();
      world.emit(Hit);
      world.set(entity, Health.now, 1);
      send();
      world.set(entity, Health.now, tick < 2 ? 100 : 50);
    }
    return [log, hits.count, world.hash()];
  }
  expect(run(true)).toEqual(run(false));
  expect(run(true)[0]).toContainEqual(["search", 1]);
});

if (isNative)
  test("what kernels and raw buffers write is sent, on the pool, with the bytes of one thread", () => {
    const kernel = (p, v) => {
      p.x += v.x;
    };
    function run(threads) {
      const executor = new Executor({ threads });
      const game = new Game(OPTIONS, { world: new World({ executor }) });
      const { world } = game;
      const all = world.spawnMany(2000, Position, Velocity({ x: 0.5 }));
      world.scatter(
        all,
        Position.x,
        all.map((_, at) => at),
      );
      const clients = Array.from({ length: 16 }, (_, at) =>
        game.join({ entity: all[at * 100], radius: 400 }),
      );
      game.send();
      game.send();
      expect(executor.stats().tasks > 0).toBe(threads > 1);
      world.addSystems(system({ name: "move", query: [write(Position), Velocity], kernel }));
      game.tick(3);
      const table = world.store.tables().find((it) => it.count === 2000);
      const { byteOffset } = table.columns.find(
        (it) => it.component === "Position" && it.field === "y",
      );
      new Float32Array(world.store.buffer(table), byteOffset, 1)[0] = 7;
      game.send();
      expect(clients[0].replica.get(all[0], Position)).toEqual({ x: 1.5, y: 7 });
      return Buffer.concat(clients.flatMap((it) => it.packets));
    }
    expect(run(3).equals(run(1))).toBe(true);
  });

test("packets never change, and one that is transferred takes nothing else along", () => {
  const game = new Game(OPTIONS);
  const entity = game.world.spawn(Health);
  const [first, second] = [game.join(), game.join()];
  game.tick();
  const copy = second.packets[0].slice();
  const moved = structuredClone(first.packets[0], { transfer: [first.packets[0].buffer] });
  game.world.set(entity, Health.now, 1);
  game.tick(3);
  expect([moved, second.packets[0], moved.buffer.byteLength]).toEqual([copy, copy, copy.length]);
});

test("clear despawns on the client, and compact sends nothing", () => {
  const game = new Game(OPTIONS);
  const { world } = game;
  const { replica, packets } = game.join({ radius: Infinity });
  world.despawn(world.spawn(Secret));
  const entity = world.spawn(Position);
  world.set(Match.round, 5);
  game.tick(2);
  const log = listen(replica, []);
  world.compact();
  game.tick();
  expect(packets[2].length).toBe(packets[1].length);
  world.clear();
  game.tick();
  expect([log, replica.get(Match.round)]).toEqual([[["despawned", entity]], 1]);
});

test("a send that throws, closes or connects harms no other peer", () => {
  const game = new Game(OPTIONS);
  const clients = [0, 1, 2, 3].map(() => game.join());
  game.tick();
  const entity = game.world.spawn(Health);
  const send = (peer, bytes) => {
    if (peer === clients[0].peer) throw new Error("socket closed");
    game.clients.get(peer).replica.apply(bytes);
    if (peer !== clients[1].peer) return;
    clients[2].peer.close();
    clients.push(game.join());
    refusal(() => game.send(), "NOT_ALLOWED_NOW");
  };
  expect(() => game.net.encode(send)).toThrow("socket closed");
  expect(clients.map((it) => it.replica.entityCount)).toEqual([0, 1, 0, 1, 0]);
  clients[2].peer.hide(entity);
  game.tick();
  expect(clients.map((it) => it.replica.entityCount)).toEqual([1, 1, 0, 1, 1]);
  expect(game.net.peers).toEqual([0, 1, 3, 4].map((at) => clients[at].peer));
});

test.each(["world", "net"])("disposing of the %s closes every peer, also from send", (owner) => {
  const game = new Game(OPTIONS);
  const [{ peer, replica }] = [game.join({ reliable: false }), game.join()];
  const entity = game.world.spawn(Health);
  let sent = 0;
  game.net.encode(() => game[owner].dispose(sent++));
  expect([peer.closed, peer.ack(replica.ack()), sent]).toEqual([
    true,
    false,
    owner === "net" ? 1 : 2,
  ]);
  peer.paused = true;
  for (const call of ["show", "resync", "close"]) peer[call](entity);
  game.net.dispose();
  const code = owner === "net" ? "INVALID_ARGUMENT" : "WORLD_DISPOSED";
  refusal(() => game.send(), code, /disposed/);
  refusal(() => game.join(), code, /disposed/);
  if (owner === "world") refusal(() => new Game(OPTIONS, game), code);
  else expect(seen(new Game(OPTIONS, game).world)).toEqual([entity]);
});

test("mistakes in options are named", () => {
  const world = new World();
  const Mesh = objectComponent("Mesh", () => ({}));
  const to = (component, to) => ({ components: [{ component, to }] });
  const teams = Array.from({ length: 30 }, (_, at) => component(`Team${at}`, { id: t.u8() }));
  const mistakes = [
    [{}, /components must be a list/],
    [{ components: [Mesh] }, /object component Mesh/],
    [{ components: [], intrest: Grid }, /no option "intrest"/],
    [{ components: [{ component: Secret, too: "owner" }] }, /no option "too"/],
    [to(Secret, undefined), /to of Secret/],
    [to(Secret, { sameAs: Secret.text }), /sameAs takes/],
    [to(Match, "owner"), /to of Match must be "all"/],
    [to(Hit, { seeing: Owner.player }), /t.ref\(\) field of Hit/],
    [{ components: [], owner: Health.now }, /owner takes/],
    [{ components: [Health], quantize: [[Health.now, 1]] }, /float fields/],
    [{ components: [Health], quantize: [[Position.x, 1]] }, /Position is not in components/],
    [{ components: [Position], quantize: [[Position.x, 0]] }, /a step from/],
    [{ components: teams.map((it) => ({ component: it, to: { sameAs: it.id } })) }, /at most 29/],
  ];
  for (const [options, message] of mistakes) {
    refusal(() => new Replicator(world, options), "INVALID_ARGUMENT", message);
  }
  refusal(() => new Replicator(world, { components: [Health, Health] }), "DUPLICATE_NAME");
  refusal(() => world.get(world.spawn(), Hit.damage), "INVALID_ARGUMENT", /event's field/);

  const net = new Replicator(world, OPTIONS);
  for (const options of [{ radius: NaN }, { maxBytes: 10 }, { views: [{}] }, { reliable: 0 }]) {
    refusal(() => net.connect(options), "INVALID_ARGUMENT", new RegExp(Object.keys(options)[0]));
  }
  refusal(() => net.connect({ entity: 2 ** 30 }), "DEAD_ENTITY");
  refusal(() => net.view({ sources: new World().query(), radius: 1 }), "INVALID_ARGUMENT");
  refusal(() => world.query().each(() => net.encode(() => {})), "NOT_ALLOWED_NOW");
  refusal(
    () => new Replica([Health], { interpolate: [[Health.now, "angle"]] }),
    "INVALID_ARGUMENT",
  );
  expect(net.peers).toEqual([]);
});

test("a replica converges over a real datagram socket that drops every third packet", async () => {
  const game = new Game(OPTIONS);
  const { peer, replica } = game.join({ reliable: false, maxBytes: 1200 });
  const all = game.world.spawnMany(1000, Health);
  const [server, client] = [createSocket("udp4"), createSocket("udp4")];
  try {
    await Promise.all([server, client].map((it) => once(it.bind(0, "127.0.0.1"), "listening")));
    client.on("message", (message, from) => {
      replica.apply(message);
      client.send(replica.ack(), from.port, "127.0.0.1");
    });
    for (let tick = 1; tick < 45; tick++) {
      if (tick === 20) game.world.addMany(all, Health({ now: 7 }));
      const isLost = tick % 3 === 0;
      game.net.encode(
        (_, bytes) => isLost || server.send(bytes, client.address().port, "127.0.0.1"),
      );
      if (!isLost) expect(peer.ack((await once(server, "message"))[0])).toBe(true);
    }
    expect([...all].map((it) => replica.get(it, Health.now))).toEqual(Array(1000).fill(7));
  } finally {
    server.close();
    client.close();
  }
});

test("the client bundles for a browser, and runs in another realm that generates no code", () => {
  const contents = `import { Replica } from "colonnade/client";
    import { component, t } from "colonnade/schema";
    const Position = component("Position", { x: t.f32(), y: t.f32() });
    const replica = new Replica([Position]);
    replica.on("add", Position, (entity) => found.push(replica.get(entity, Position).x));
    replica.apply(packet);
    replica.at(0).query(Position).each((position) => found.push(position.y));`;
  const stdin = { contents, resolveDir: root };
  const [bundle] = buildSync({
    stdin,
    bundle: true,
    platform: "browser",
    write: false,
  }).outputFiles;
  const game = new Game({ components: [Position] });
  const { packets } = game.join();
  game.world.spawn(Position({ x: 1, y: 2 }));
  game.encode();
  const globals = { packet: packets[0].buffer, found: [], TextEncoder, TextDecoder };
  runInNewContext(bundle.text, globals, { contextCodeGeneration: { strings: false } });
  expect(globals.found).toEqual([1, 2]);
});

test("both sides run on Deno", () => {
  const printed = runOnDeno(`
    import { component, World } from "./index.js";
    import { Replica } from "./dist/net/client/index.js";
    import { Replicator } from "./dist/net/replication/index.js";
    const Health = component("Health", ["now"]);
    const [world, replica] = [new World(), new Replica([Health])];
    const net = new Replicator(world, { components: [Health] });
    const [peer, entity] = [net.connect({ reliable: false }), world.spawn(Health({ now: 3 }))];
    net.encode((_, bytes) => replica.apply(bytes));
    console.log(replica.get(entity, Health.now), peer.ack(replica.ack()));`);
  expect(printed).toBe("3 true");
});

test("a handle column that has been overwritten does not upset interest", () => {
  const world = new World({ checks: false });
  world.spawnMany(10, Position);
  const net = new Replicator(world, { components: [Position], interest: Grid });
  const replica = new Replica([Position]);
  net.connect({ radius: Infinity });
  world
    .query(write(Position))
    .chunks(({ x }) => new Float64Array(x.buffer, 0, 1).fill(2 ** 24 + 40));
  net.encode((_, bytes) => replica.apply(bytes));
  expect(replica.query(Position).count).toBe(10);
});
