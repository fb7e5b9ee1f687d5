import {
  ANY,
  ChildOf,
  changed,
  component,
  hierarchy,
  not,
  optional,
  or,
  related,
  sortBy,
  t,
  tag,
  where,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { describe, expect, test } from "vitest";
import { refusal, sorted } from "../support/fixtures.js";
import { Burning, drain, Game, Health, Hit, Match, Owes, Position, randomness } from "./support.js";

function joined(options, replicaOptions) {
  const game = new Game(Array.isArray(options) ? { components: options } : options);
  return { game, world: game.world, net: game.net, ...game.join({}, replicaOptions) };
}

describe("reading", () => {
  test("queries select and order as the world's do", () => {
    const { game, world, replica } = joined([Position, Health, Burning, Owes, ChildOf]);
    const random = randomness(3);
    const all = [world.spawn(Position)];
    const terms = [
      [Position, optional(Health), not(Burning)],
      [or(Health, Burning), Owes(ANY)],
      [Owes(all[0]), Position],
      [related(all[0])],
      [not(ChildOf(ANY))],
      [where((definitions) => definitions.length === 2)],
      [hierarchy(ChildOf, 1)],
      [Position, sortBy(Position.x, "desc")],
      [Position, sortBy(Position.x)],
    ];
    const rowsOf = (query) => {
      const rows = new Map();
      query.each((...given) =>
        rows.set(
          given.pop(),
          given.map((it) => it && ["x", "now", "gold"].map((key) => key in it && it[key])),
        ),
      );
      return rows;
    };
    for (let tick = 0; tick < 40; tick++) {
      const link = random.pick([ChildOf(random.pick(all)), Owes(random.pick(all), { gold: tick })]);
      all.push(world.spawn(Position, link));
      world.add(random.pick(all), random.pick([Health({ now: tick }), Burning]));
      world.set(random.pick(all), Position.x, random.pick([NaN, -1, 1, tick]));
      game.tick();
      terms.forEach((list, at) => {
        const [mine, theirs] = [replica.query(...list), world.query(...list)];
        if (at !== 6) expect([...mine]).toEqual(at > 6 ? [...theirs] : sorted(theirs));
        expect([mine.count, mine.first]).toEqual([theirs.count, mine.entities()[0] ?? null]);
        expect(all.map((it) => mine.has(it))).toEqual(all.map((it) => theirs.has(it)));
        expect(rowsOf(mine)).toEqual(rowsOf(theirs));
      });
    }
    const depths = Array.from(
      replica.query().hierarchy(ChildOf),
      (it) => world.ancestors(it, ChildOf).length,
    );
    expect(depths).toEqual(sorted(depths));
    expect(replica.query(Position).not(Burning)).toBe(replica.query(Position, not(Burning)));
  });

  test("values are copies, with their methods in each, and nothing can be written", () => {
    const methods = {
      total() {
        return this.list[0] + this.bytes[0];
      },
    };
    const Bag = component("Bag", { list: t.array(t.u8(), 2), bytes: t.bytes(2) }, { methods });
    const { game, world, replica, packets } = joined([Bag, Match]);
    const match = replica.singleton(Match);
    expect([match.round, replica.get(Match), replica.tick]).toEqual([1, { round: 1, left: 0 }, 0]);
    const entity = world.spawn(Bag({ list: [1], bytes: Uint8Array.of(2) }));
    world.set(Match.round, 4);
    game.encode();
    const message = Buffer.from(packets[0]);
    replica.apply(message);
    message.fill(0);
    const copy = replica.get(entity, Bag);
    copy.list[0] = copy.bytes[0] = 9;
    const totals = [];
    replica.query(Bag).each((bag) => totals.push(bag.total()));
    expect([totals, match.round]).toEqual([[3], 4]);
    expect(replica.get(entity, Bag)).toStrictEqual(world.get(entity, Bag));
    refusal(() => Object.assign(match, { round: 2 }), "READ_ONLY");
    refusal(() => replica.query(write(Bag)), "READ_ONLY");
    refusal(() => replica.query(changed(Bag)), "INVALID_QUERY");
    refusal(() => replica.get(entity, Position), "MISSING_COMPONENT", /Position/);
    refusal(() => replica.get(entity + 1, Bag.list), "DEAD_ENTITY");
    expect([0, 0.5, NaN, entity + 0.5, "1"].some((it) => replica.isAlive(it))).toBe(false);
  });

  test("quantised values are within half a step, never drift, and are still below a step", () => {
    const Path = component("Path", { x: t.f32(), points: t.buffer(t.f64(), 1) });
    const quantize = [Path.x, Path.points].map((field) => [field, 0.01]);
    const { game, world, replica, packets } = joined({ components: [Path], quantize });
    const entity = world.spawn(Path);
    const random = randomness(4);
    for (let tick = 0; tick < 100; tick++) {
      const x = Math.fround((random.next() - 0.5) * 10 ** random.below(9));
      world.set(entity, Path, { x, points: [x] });
      game.tick();
      const read = replica.get(entity, Path);
      expect(Math.abs(read.points[0] - x)).toBeLessThanOrEqual(0.00501);
      expect(read.x).toBe(Math.fround(read.points[0]));
    }
    for (const x of [12.34, 12.342, 12.342]) {
      world.set(entity, Path.x, x);
      game.tick();
    }
    expect([replica.get(entity, Path.x), packets.at(-2).length]).toEqual([Math.fround(12.34), 12]);
  });

  test("300 definitions, and 256 fields, are not mistaken for each other", () => {
    const Wide = component(
      "Wide",
      Array.from({ length: 256 }, (_, at) => `f${at}`),
    );
    const tags = Array.from({ length: 300 }, (_, at) => tag(`Tag${at}`));
    const game = new Game({ components: [...tags, Wide] });
    game.definitions.reverse();
    const { replica } = game.join();
    const entities = tags.map((it) => game.world.spawn(it, Wide));
    game.tick();
    for (let at = 0; at < 256; at++) game.world.set(entities[at], Wide[`f${at}`], 1);
    game.tick();
    expect(tags.map((it) => [...replica.query(it)])).toEqual(entities.map((it) => [it]));
    const changedField = (it) => Object.values(replica.get(it, Wide)).indexOf(1);
    expect(entities.slice(0, 256).map(changedField)).toEqual([...Array(256).keys()]);
  });
});

describe("observers", () => {
  test("of losses read the old state, the others the new, and exit says why", () => {
    const { game, world, peer, replica } = joined([Health, Burning, Match]);
    const [dies, leaves, cools] = world.spawnMany(3, Health, Burning);
    game.tick();
    const log = [];
    const note = (name) => (entity, reason) =>
      log.push([name, entity, reason, replica.get(Match.round)]);
    replica.on("enter", replica.query(not(Burning)), note("enter"));
    replica.on("change", Match, note("match"));
    replica.on("exit", replica.query(Burning), note("exit"));
    replica.on("despawn", dies, note("despawn"));
    world.despawn(dies);
    peer.hide(leaves);
    world.remove(cools, Burning);
    world.set(Match.round, 2);
    game.tick();
    expect(log).toEqual([
      ["exit", dies, "despawned", 1],
      ["exit", leaves, "left", 1],
      ["exit", cools, "changed", 1],
      ["despawn", dies, "despawned", 1],
      ["enter", cools, undefined, 2],
      ["match", null, undefined, 2],
    ]);
  });

  test("that are tied to an entity outlast its leaving the view", () => {
    const { game, world, peer, replica } = joined([Health]);
    const [entity, other] = world.spawnMany(2, Health);
    const log = [];
    const stops = ["add", "change"].map((it) =>
      replica.on(it, Health, () => log.push(it), { entity }),
    );
    replica.on("despawn", entity, (_, reason) => log.push(reason));
    const steps = [
      () => world.set(other, Health.now, 1),
      () => peer.hide(entity),
      () => peer.reset(entity),
      () => world.set(entity, Health.now, 1),
      () => stops[1]() ?? world.set(entity, Health.now, 2),
      () => world.despawn(entity),
    ];
    for (const step of steps) {
      step();
      game.tick();
    }
    expect(log).toEqual(["add", "left", "add", "change", "despawned"]);
  });

  test("that an observer of a loss adds hear of the rest of the packet", () => {
    const { game, world, replica } = joined([Health]);
    const [dies, hurt] = world.spawnMany(2, Health);
    game.tick();
    const log = [];
    replica.on("despawn", dies, () => replica.on("change", Health, (it) => log.push(it)));
    world.despawn(dies);
    world.set(hurt, Health.now, 1);
    game.tick();
    expect(log).toEqual([hurt]);
  });

  test("that throw stop neither the packet nor each other, and cannot apply one", () => {
    const { game, world, replica, packets } = joined([Health]);
    const entity = world.spawn(Health);
    const log = [];
    const stop = replica.on("add", Health, () => replica.apply(packets[0]));
    replica.on("add", Health, (it) => log.push(it));
    game.encode();
    expect(refusal(() => replica.apply(packets[0]), "OBSERVER_FAILED").cause.code).toBe(
      "NOT_ALLOWED_NOW",
    );
    stop();
    game.tick();
    expect([log, replica.tick]).toEqual([[entity], 1]);
  });

  test("an event reader keeps what follows a callback that threw", () => {
    const { game, world, replica } = joined([Hit]);
    const reader = replica.reader(Hit);
    for (const damage of [1, 2]) world.emit(Hit, { damage });
    game.tick();
    expect(() => reader.each(() => JSON.parse("{"))).toThrow(SyntaxError);
    expect(drain(reader)).toEqual([{ victim: null, damage: 2 }]);
    reader.dispose();
    refusal(() => reader.count, "INVALID_ARGUMENT", /disposed/);
  });
});

describe("interpolation", () => {
  const Pose = component("Pose", {
    x: t.f32(),
    angle: t.f64(),
    frame: t.f32(),
    ammo: t.u8(),
    aim: t.tuple(t.f32(), 2),
  });
  const interpolate = [
    [Pose.angle, "angle"],
    [Pose.frame, "step"],
  ];

  test("goes between packets, however many ticks apart they are", () => {
    const { game, world, replica } = joined([Pose, Match], { interpolate });
    const entity = world.spawn(Pose({ angle: 0.5 }));
    game.tick();
    world.set(entity, Pose, { x: 8, angle: 2 * Math.PI - 0.5, frame: 4, ammo: 4, aim: [4, -4] });
    world.set(Match.left, 4);
    for (let i = 0; i < 3; i++) world.step();
    game.tick();
    const past = replica.at(2);
    const angle = expect.closeTo(0.25);
    expect(past.get(entity, Pose)).toEqual({ x: 2, angle, frame: 0, ammo: 0, aim: [1, -1] });
    expect(past.singleton(Match).left).toBe(1);
    const ends = [-9, 1, 5, Infinity].map((tick) => replica.at(tick));
    expect(ends.map((it) => [it.tick, it.get(entity, Pose.x)])).toEqual([
      [1, 0],
      [1, 0],
      [5, 8],
      [5, 8],
    ]);
  });

  test("keeps the dead until their tick, and jumps at a teleport or a new entity", () => {
    const { game, world, net, replica } = joined([Pose]);
    const [jumps, dies] = world.spawnMany(2, Pose);
    game.tick();
    world.despawn(dies);
    const heir = world.spawn(Pose({ x: 50 }));
    world.set(jumps, Pose.x, 100);
    net.teleport(jumps);
    game.tick();
    world.set(jumps, Pose.x, 102);
    game.tick();
    const xsAt = (tick) => {
      const xs = [];
      replica
        .at(tick)
        .query(Pose)
        .each((pose, entity) => xs.push([entity, pose.x]));
      return xs;
    };
    expect(xsAt(1.9)).toEqual([
      [jumps, 0],
      [dies, 0],
    ]);
    expect(xsAt(2.5)).toEqual([
      [jumps, 101],
      [heir, 50],
    ]);
  });

  test("jumps once for a teleport that was lost and then repeated", () => {
    const game = new Game({ components: [Pose] });
    const { replica, packets } = game.join({ reliable: false });
    const entity = game.world.spawn(Pose);
    game.tick();
    game.net.teleport(entity);
    for (const x of [100, 102, 104]) {
      game.world.set(entity, Pose.x, x);
      game.world.step();
      game.encode();
    }
    for (const packet of packets.slice(2)) replica.apply(packet);
    expect([2.5, 3.5].map((tick) => replica.at(tick).get(entity, Pose.x))).toEqual([0, 103]);
  });

  test("reaches back historyTicks, and leaves what is not finite alone", () => {
    const { game, world, replica } = joined([Pose], { historyTicks: 4 });
    const entity = world.spawn(Pose);
    for (let x = 1; x <= 20; x++) {
      world.set(entity, Pose.x, x === 20 ? Infinity : x);
      game.tick();
    }
    expect([0, 16.5, 19.5].map((tick) => replica.at(tick).get(entity, Pose.x))).toEqual([
      16, 16.5, 19,
    ]);
    expect(new Replica([Pose]).at(3).isAlive(entity)).toBe(false);
    refusal(() => replica.at(NaN), "INVALID_ARGUMENT");
  });
});
