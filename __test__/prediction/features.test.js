// Prediction together with each other feature of a world.
import {
  added,
  ChildOf,
  changed,
  component,
  relation,
  removed,
  singleton,
  spatialIndex,
  system,
  t,
  tag,
  tilemap,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import {
  Fired,
  flawless,
  fly,
  netWith,
  Owned,
  onFire,
  Position,
  Shot,
  shoot,
  Table,
  walk,
} from "./table.js";

const Count = component("Count", { n: t.f64() });
const counting = (options) => ({
  net: netWith({ components: [Count], predict: [Count] }),
  bundles: [Count],
  ...options,
});
const bump = (world, entity, by = 1) => world.set(entity, Count.n, world.get(entity, Count.n) + by);
const countsOf = ({ server, view, player }) => [server, view].map((it) => it.get(player, Count.n));

describe("spawns", () => {
  test.each([1, 4])(
    "children and their pairs keep one handle, with a packet in %i ticks",
    (every) => {
      const Aims = relation("Aims", { fields: { power: t.u8() } });
      const spawn = onFire((world, player) => {
        const child = world.spawn(Position, Shot, ChildOf(player));
        const shot = world.spawn(Position, Shot, ChildOf(child), Aims(child, { power: 3 }));
        world.emit(Fired, { shot });
      });
      const net = netWith({ components: [ChildOf, Aims], owner: ChildOf });
      const table = new Table({ net, every, systems: [walk, spawn, fly] });
      const { view, entered } = table;
      table.play(4, () => {
        for (const { shot } of table.read.filter((it) => view.isAlive(it.shot))) {
          const child = view.target(shot, ChildOf);
          expect([view.target(child, ChildOf), view.get(shot, Aims(child))]).toEqual([
            table.player,
            { power: 3 },
          ]);
        }
      });
      expect(table.outcome).toEqual(flawless(8, 4));
      expect(table.read.filter((it) => entered.includes(it.shot))).toHaveLength(4);
    },
  );

  test("those that differ only in whom they name are told apart", () => {
    const Link = component("Link", { next: t.ref(), all: t.array(t.ref(), 4) });
    const chain = onFire((world, by) => {
      const all = [];
      while (all.length < 4)
        all.push(world.spawn(Position, Shot, Owned({ by }), Link({ next: all.at(-1) ?? null })));
      world.set(by, Link, { next: all[1], all });
    });
    const net = netWith({ components: [Link], predict: [Link] });
    const prepare = (world) => {
      const spare = world.spawnMany(40);
      for (let at = 0; at < 40; at++) world.despawn(spare[(at * 7) % 40]);
    };
    const table = new Table({ net, prepare, systems: [chain, fly], bundles: [Link] });
    expect(table.play(8).outcome).toEqual(flawless(32, 0));
  });

  test("one that is never sent leaves nothing on the server's entity of the same handle", () => {
    const Smoke = component("Smoke", { left: t.u8().default(20) });
    const puff = onFire((world, by) => {
      world.spawn(Smoke);
      world.spawn(Position, Shot, Owned({ by }));
    });
    const clear = system({
      name: "clear",
      query: [write(Smoke)],
      each: (smoke, { despawn, entity }) => void (--smoke.left === 0 && despawn(entity)),
    });
    const shift = onFire((world) => world.spawn(Position), { name: "shift" });
    const table = new Table({ systems: [puff, clear, fly], serverOnly: [shift], hidden: 0 });
    table.play(4, () => expect(table.client.query(Smoke, Position).count).toBe(0));
    expect(table.outcome).toEqual(flawless(4, 0));
  });

  test("what the peer lets go of stays in the view", () => {
    const drop = onFire((world, player) => {
      for (const item of world.backrefs(player, Owned.by)) world.set(item, Owned.by, null);
    });
    const table = new Table({ systems: [drop] });
    const item = table.server.spawn(Position, Owned({ by: table.player }));
    table.play(1, () => expect(table.view.isAlive(item)).toBe(true));
    expect([table.view.get(item, Owned.by), table.corrections]).toEqual([null, []]);
  });

  test("on a server with high indexes, and past 65,536 ticks", () => {
    const prepare = (world) => {
      while (world.tick < 65_470) world.step();
      world.spawnMany(200_000, tag("Unsent"));
    };
    const link = { latency: 0.06, repeats: 0.1 };
    const table = new Table({
      systems: [walk, shoot, fly],
      prepare,
      link,
      peer: { reliable: false },
    });
    expect(table.play(8).outcome).toEqual(flawless(8));
  });
});

describe("state", () => {
  test("sparse components, tags, enums, strings, tuples and refs are predicted", () => {
    const fields = {
      mode: t.enum(["a", "b"]),
      name: t.string(16),
      pair: t.tuple(t.f32(), 2),
      last: t.ref(),
    };
    const Kit = component("Kit", fields, { storage: "sparse" });
    const [On, Rare] = [tag("On"), tag("Rare", { storage: "sparse" })];
    const toggle = onFire((world, by, { tick }) => {
      const last = world.spawn(Position, Shot, Owned({ by }));
      if (world.has(by, On)) world.remove(by, On, Rare, Kit);
      else world.add(by, On, Rare, Kit({ mode: "b", name: `é${tick}`, pair: [tick / 3, 1], last }));
    });
    const all = [Kit, On, Rare];
    const table = new Table({
      net: netWith({ components: all, predict: all }),
      systems: [toggle, fly],
    });
    const { view, server, player } = table.play(4);
    table.frame({ fire: true });
    const kit = view.get(player, Kit);
    expect([view.has(player, On), view.has(player, Rare), kit.last]).toEqual([
      true,
      true,
      table.entered[4],
    ]);
    expect(table.run(1).outcome).toEqual(flawless(5, 0));
    expect(server.get(player, Kit)).toEqual({ ...kit, last: null });
  });

  test("a tag that was predicted wrongly is a correction", () => {
    const Stunned = tag("Stunned");
    const table = new Table({ net: netWith({ components: [Stunned], predict: [Stunned] }) }).run(
      0.6,
    );
    table.server.add(table.player, Stunned);
    expect(table.run(0.3).corrections).toMatchObject([
      { name: Stunned, predicted: false, actual: true },
    ]);
  });

  test.each([true, false])("singletons and tilemaps are written once (sent: %s)", (isSent) => {
    const Total = singleton("Total", { n: t.u32() });
    const Holes = tilemap("Holes", t.u8(), { width: 4, height: 4 });
    const dig = onFire((world, player) => {
      const holes = world.tilemap(Holes);
      holes.set(1, 1, holes.get(1, 1) + 1);
      world.set(Total.n, world.get(Total.n) + 1);
      bump(world, player, holes.get(1, 1) + world.get(Total.n));
    });
    const net = netWith({
      components: [Count, ...(isSent ? [Total, Holes] : [])],
      predict: [Count],
    });
    const table = new Table(counting({ net, systems: [dig] })).play(3);
    expect([table.corrections, countsOf(table)]).toEqual([[], [12, 12]]);
  });

  test("a disabled shot leaves the view once, and at once", () => {
    const park = system({
      name: "park",
      query: [Shot],
      each: (shot, { world, entity }) => void (shot.left === 10 && world.disable(entity)),
    });
    const table = new Table({ systems: [shoot, fly, park] });
    table.play(3, () =>
      table.view.query(Shot).each((shot) => expect(shot.left).toBeGreaterThan(10)),
    );
    expect({ ...table.outcome, exits: table.exits.length }).toEqual({ ...flawless(3), exits: 3 });
  });
});

describe("systems", () => {
  const toOwner = (world, shot) => bump(world, world.get(shot, Owned.by));
  const READERS = {
    events: { events: Fired, each: ({ shot }, { world }) => toOwner(world, shot) },
    added: { query: [added(Shot)], each: (...all) => toOwner(all.at(-1).world, all.at(-1).entity) },
    changed: {
      query: [changed(Owned)],
      each: (...all) => toOwner(all.at(-1).world, all.at(-1).entity),
    },
    removed: { query: [removed(Owned)], each: ({ by }, { world }) => bump(world, by) },
  };
  const cases = Object.keys(READERS).flatMap((kind) => [
    [kind, "after", 1],
    [kind, "before", 1],
    [kind, "before", 3],
  ]);

  test.each(cases)(
    "one over %s, %s the cause, runs once for each (packets: %i)",
    (kind, order, every) => {
      const reader = system({ name: "reader", ...READERS[kind] });
      const systems = order === "after" ? [shoot, fly, reader] : [reader, shoot, fly];
      const table = new Table(counting({ systems, every })).play(4);
      expect([table.outcome, countsOf(table)]).toEqual([flawless(4), [4, 4]]);
    },
  );

  test("`every`, `run` and `random()` agree", () => {
    const slow = system({
      name: "slow",
      every: 4,
      query: [write(Count)],
      kernel(count, { random, dt }) {
        count.n += random() * dt;
      },
    });
    const whole = system({
      name: "whole",
      run({ world, random }) {
        for (const entity of world.query(Count)) bump(world, entity, random());
      },
    });
    const table = new Table(counting({ systems: [slow, whole] })).play(1);
    expect(table.corrections).toEqual([]);
    expect(countsOf(table)[0]).toBeGreaterThan(20);
  });

  test("one that throws on the client stops nothing else", () => {
    const table = new Table().run(0.6);
    table.client.addSystems(
      onFire(
        () => {
          throw new Error("oops");
        },
        { name: "broken" },
      ),
    );
    expect(() => table.frame({ fire: true })).toThrow(/oops/);
    for (let count = 0; count < 20; count++)
      try {
        table.frame();
      } catch (error) {
        expect(error.system).toBe("broken");
      }
    expect(table.run(1).outcome).toEqual(flawless(1));
  });
});

describe("events", () => {
  test("one that names a spawn of nobody's is read once", () => {
    const drop = onFire((world) => world.emit(Fired, { shot: world.spawn(Position) }));
    const table = new Table({
      systems: [drop],
      prepare: (world) => world.spawnMany(9, tag("Far")),
    });
    expect(table.play(3).outcome).toEqual(flawless(0, 3));
  });

  test.each([1, 3])("one from another's quantised shot is read once (packets: %i)", (every) => {
    const Speed = component("Speed", { x: t.f32() });
    const burst = system({
      name: "burst",
      query: [write(Position), Speed],
      uses: { Fired },
      kernel(p, speed, { Fired, despawn, entity }) {
        p.x += speed.x;
        if (p.x < 10) return;
        Fired.emit({ x: p.x * 100 });
        despawn(entity);
      },
    });
    const quantize = [
      [Position.x, 0.1],
      [Speed.x, 0.05],
    ];
    const table = new Table({
      net: netWith({ components: [Speed], quantize }),
      systems: [burst],
      every,
    }).run(0.6);
    for (let count = 0; count < 10; count++) {
      table.server.spawn(Position, Speed({ x: 0.31 + count / 77 }));
      table.run(0.3);
    }
    expect(table.run(1).outcome).toEqual(flawless(0, 10));
  });
});

describe("interest", () => {
  const Grid = spatialIndex("Grid", { position: Position, cellSize: 8 });
  const Seen = component("Seen", { by: t.u8() });

  test.each([0, 5])("an owned shot flies out of range (margin: %i)", (margin) => {
    const table = new Table({ net: netWith({ interest: Grid }), peer: { radius: 12, margin } });
    const ys = new Map();
    table.play(3, () =>
      table.view.query(Position, Shot).each(({ y }, _, shot) => {
        expect(y).toBeGreaterThanOrEqual(ys.get(shot) ?? 0);
        ys.set(shot, y);
      }),
    );
    expect(table.outcome).toEqual(flawless(3));
  });

  test("an owned shot flies in fog", () => {
    const spawn = onFire((world, by) =>
      world.spawn(Position, Shot, Seen({ by: 2 }), Owned({ by })),
    );
    const table = new Table({
      net: netWith({ interest: Grid, mask: Seen.by }),
      systems: [spawn, fly],
      peer: { radius: 99, mask: 1 },
    });
    expect(table.play(3).outcome).toEqual(flawless(3, 0));
  });

  test("a hidden shot leaves, and what is hidden is in no exact state", () => {
    const Aim = component("Aim", { at: t.ref() });
    const table = new Table({
      net: netWith({ components: [Aim], predict: [Aim] }),
      bundles: [Aim],
    });
    const { server, peer, player, game, client } = table;
    const secret = server.spawn(Position, Owned({ by: player }));
    peer.hide(secret);
    server.set(player, Aim.at, secret);
    table.run(0.6).frame({ fire: true });
    table.run(0.25);
    peer.hide(server.query(Shot).first);
    expect(table.run(1).outcome).toEqual(flawless(1, 1, "left"));
    for (const reader of [game.replica, game.view, client])
      expect([reader.entityCount, reader.get(player, Aim.at)]).toEqual([1, null]);
  });

  test("a tight budget delays no shot and no event", () => {
    const drift = system({
      name: "drift",
      query: [write(Position), Seen],
      kernel(p) {
        p.x += 0.37;
      },
    });
    const prepare = (world) => world.spawnMany(40, Position, Seen);
    const table = new Table({ prepare, serverOnly: [drift], peer: { maxBytes: 64 } });
    expect(table.play(6).outcome).toEqual(flawless(6));
  });
});
