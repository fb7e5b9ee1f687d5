import { history, record, replay, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";
import { Game, Grid, Health, Hit, Match, MODES, Position, Secret, seen } from "./support.js";

const OPTIONS = {
  components: [Position, Health, Match, Hit, { component: Secret, to: "owner" }],
  interest: Grid,
};

describe.each(MODES)("%s", (_, mode) => {
  test("a rollback gives every peer the old state and tick, and no event of the lost ticks", () => {
    const game = new Game(OPTIONS);
    const { world } = game;
    const past = history(world, { ticks: 10 });
    const clients = [game.join(mode), game.join(mode)];
    const [stays, dies] = world.spawnMany(2, Health({ now: 1 }));
    game.tick(2);
    const readers = clients.map(({ replica }) => replica.reader(Hit));
    clients[1].peer.paused = true;
    world.set(stays, Health.now, 2);
    world.set(Match.round, 2);
    world.despawn(dies);
    world.spawnMany(5000, Health);
    world.emit(Hit);
    game.tick(3);
    world.emit(Hit);
    game.net.teleport(stays);
    past.rollback(2);
    clients[1].peer.paused = false;
    game.send();
    for (const { replica } of clients) {
      expect([replica.tick, seen(replica)]).toEqual([2, [stays, dies]]);
      expect([replica.get(stays, Health.now), replica.get(Match.round)]).toEqual([1, 1]);
      expect(replica.at(0).tick).toBe(1);
    }
    expect(readers.map((it) => it.count)).toEqual([1, 0]);
    world.emit(Hit);
    game.tick();
    expect(readers.map((it) => it.count)).toEqual([2, 1]);
  });

  test("a handle that is given out again brings its old peer no secrets", () => {
    const world = new World();
    const bytes = world.snapshot();
    let strangers;
    // It is registered before the replicator exists.
    world.on("restore", () => {
      strangers = [0, 99].map((x) => world.spawn(Position({ x }), Secret({ text: "new" })));
    });
    const game = new Game(OPTIONS, { world });
    const [entity, shown] = [0, 99].map((x) => world.spawn(Position({ x }), Secret));
    const { peer, replica } = game.join({ ...mode, entity, radius: 5 });
    peer.show(shown);
    game.tick();
    world.restore(bytes);
    game.tick();
    expect([strangers, peer.entity, seen(replica)]).toEqual([[entity, shown], null, []]);
  });

  test("an entity that died hidden comes back hidden", () => {
    const game = new Game(OPTIONS);
    const { peer, replica } = game.join(mode);
    const [spy, other] = game.world.spawnMany(2, Health);
    peer.hide(spy);
    const bytes = game.world.snapshot();
    game.world.despawnMany([spy, other]);
    game.tick(2);
    game.world.restore(bytes);
    game.tick();
    expect(seen(replica)).toEqual([other]);
  });

  test("a restore that fails, or comes during send, loses nothing", () => {
    const game = new Game(OPTIONS);
    const clients = [game.join(mode), game.join(mode)];
    const bytes = game.world.snapshot();
    game.world.spawn(Health);
    game.tick(2);
    refusal(() => game.world.restore(bytes.slice(1)), "DAMAGED_DATA");
    game.tick();
    expect(clients[0].packets[2].length).toBe(clients[0].packets[1].length);
    game.net.encode((peer, packet) => {
      game.world.restore(bytes);
      game.clients.get(peer).replica.apply(packet);
    });
    game.tick();
    expect(clients.map(({ replica }) => [replica.tick, seen(replica)])).toEqual([
      [1, []],
      [1, []],
    ]);
  });
});

test("a world can be replicated while it is recorded, and replays without a replicator", () => {
  const [world, copy] = [new World(), new World()];
  const recording = record(world);
  const game = new Game(OPTIONS, { world });
  const { peer, replica } = game.join();
  world.commands.spawn(Health);
  world.commands.emit(Hit);
  game.tick();
  expect(replica.entityCount).toBe(1);
  peer.hide(seen(replica)[0]);
  game.tick();
  copy.register(Health, Hit);
  replay(copy, recording.stop());
  expect([copy.hash(), replica.entityCount]).toEqual([world.hash(), 0]);
});
