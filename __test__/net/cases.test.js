// Cases that have broken other libraries.
import { component, Executor, generationOf, indexOf, t, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { upTo } from "../support/hosts.js";
import {
  Burning,
  deliver,
  Game,
  Grid,
  Health,
  holdsText,
  listen,
  MODES,
  Position,
  Secret,
  seen,
} from "./support.js";

describe.each(MODES)("%s", (_, mode) => {
  test("an entity in a reused slot arrives in full, though its values are the same", () => {
    const game = new Game({ components: [Health, Burning] });
    const { world } = game;
    const { replica } = game.join(mode);
    const old = world.spawn(Health({ now: 1 }), Burning);
    game.tick();
    const log = listen(replica);
    world.despawn(old);
    const young = world.spawn(Health({ now: 1 }));
    expect(indexOf(young)).toBe(indexOf(old));
    game.tick();
    expect(seen(replica)).toEqual([young]);
    expect([replica.get(young, Health.now), replica.has(young, Burning)]).toEqual([1, false]);
    expect(log).toEqual([
      ["remove", old, "Health"],
      ["remove", old, "Burning"],
      ["despawned", old],
      ["add", young, "Health"],
    ]);
  });

  test.each([false, true])(
    "what comes and goes between two packets is not heard of (paused: %s)",
    (pauses) => {
      const game = new Game({ components: [Health, Burning] });
      const { world } = game;
      const { peer, replica, packets } = game.join(mode);
      const stays = world.spawn(Health({ now: 1 }));
      game.tick(2);
      const log = listen(replica);
      const between = () => pauses && game.tick();
      peer.paused = pauses;
      const passing = world.spawn(Health);
      between();
      world.despawn(passing);
      game.tick();
      peer.paused = false;
      game.tick();
      expect(packets.at(pauses ? -1 : -2).length).toBe(packets[1].length);

      peer.paused = pauses;
      world.remove(stays, Health);
      world.add(stays, Burning);
      between();
      world.remove(stays, Burning);
      world.add(stays, Health({ now: 2 }));
      peer.paused = false;
      game.tick();
      expect([log, replica.get(stays, Health.now)]).toEqual([[["change", stays, "Health"]], 2]);
    },
  );

  test("crossing from one cell in view to another sends nothing but the position", () => {
    const lengthAfterMovingTo = (x) => {
      const game = new Game({ components: [Position, Health, Secret], interest: Grid });
      const entity = game.world.spawn(Position);
      const walker = game.world.spawn(Position({ x: 9 }), Health, Secret({ text: "a long name" }));
      const { replica, packets } = game.join({ ...mode, entity, radius: 50 });
      game.tick();
      const log = listen(replica);
      game.world.set(walker, Position.x, x);
      game.tick();
      expect(log).toEqual([["change", walker, "Position"]]);
      expect(holdsText(packets.slice(1), "a long name")).toBe(false);
      return packets[1].length;
    };
    expect(lengthAfterMovingTo(10.5)).toBe(lengthAfterMovingTo(7.75));
  });

  test.each([2 ** 16, 2 ** 31, 2 ** 32, 2 ** 53 - 300])(
    "counters that pass %i change nothing",
    (limit) => {
      const game = new Game({ components: [Health] }, { origin: limit - 3 });
      const client = game.join(mode);
      const entity = game.world.spawn(Health);
      game.tick();
      const log = listen(client.replica);
      for (let now = 0; now < 200; now++) {
        game.world.set(entity, Health.now, now);
        game.tick();
        expect(client.replica.get(entity, Health.now)).toBe(now);
      }
      expect(log).toEqual(Array(200).fill(["change", entity, "Health"]));
      // A full state would be far longer.
      expect(Math.max(...client.packets.slice(1).map((it) => it.length))).toBeLessThan(32);
    },
  );

  test("a handle of a high generation arrives whole", () => {
    const game = new Game({ components: [Health] });
    const { replica } = game.join(mode);
    for (let i = 0; i < 70_000; i++) game.world.despawn(game.world.spawn());
    const entity = game.world.spawn(Health);
    game.tick();
    expect([seen(replica), generationOf(entity)]).toEqual([[entity], 70_001]);
  });
});

test("a lost update is sent again, though a later packet is acknowledged", () => {
  const game = new Game({ components: [Health] });
  const client = game.join({ reliable: false, maxBytes: 64 });
  const crowd = [...game.world.spawnMany(60, Health)];
  const [a] = crowd;
  game.tick(20);
  game.world.set(a, Health.now, 1);
  game.encode();
  // These have waited no less, so the next packets are about others too.
  for (const b of crowd.slice(1)) game.world.set(b, Health.now, 2);
  game.world.despawn(crowd.pop());
  game.encode();
  deliver(client, client.packets.at(-1));
  game.tick(10);
  expect(crowd.map((it) => client.replica.get(it, Health.now))).toEqual([1, ...Array(58).fill(2)]);
  game.tick();
  expect(client.packets.at(-1).length).toBe(17);
});

test("packets that outgrow their buffers have the same bytes, and only their own", () => {
  const Diary = component("Diary", { text: t.string(60_000) });
  const run = (threads, warmsUp) => {
    const world = new World({ executor: new Executor({ threads: upTo(threads) }) });
    const game = new Game({ components: [Position, { component: Diary, to: "owner" }] }, { world });
    world.spawnMany(3000, Position);
    const clients = Array.from({ length: 12 }, (_, at) => {
      const text = `<${at}>`.repeat(1 << at);
      return game.join({ entity: world.spawn(Diary({ text })) });
    });
    if (warmsUp) game.send();
    else game.net.encode(() => {});
    for (const { peer } of clients) peer.resync();
    game.send();
    return clients.map(({ packets }) => packets.at(-1));
  };
  const packets = run(1, false);
  expect(Buffer.concat(run(4, true)).equals(Buffer.concat(packets))).toBe(true);
  packets.forEach((packet, at) => {
    const owners = packets.flatMap((_, other) => (holdsText([packet], `<${other}>`) ? other : []));
    expect(owners).toEqual([at]);
    expect([packet.byteOffset, packet.buffer.byteLength]).toEqual([0, packet.length]);
  });
});
