// What a client or a history draws between two ticks was true.
import { ChildOf, component, history, optional, t } from "colonnade";
import { describe, expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { deliver, Game, Grid, Health, MODES, Position, randomness } from "./support.js";

const HALVES = Array.from({ length: 24 }, (_, at) => at / 2);

describe.each(MODES)("%s", (_, mode) => {
  test.each([Infinity, 64])(
    "nothing is blended across a teleport or a new parent, with a budget of %d",
    (maxBytes) => {
      const random = randomness(3);
      const game = new Game({ components: [Position] });
      const { world, net } = game;
      const client = game.join({ ...mode, maxBytes });
      const [parents, walkers] = [world.spawnMany(2), [...world.spawnMany(30, Position)]];
      const past = history(world, { ticks: 12 });
      // Each walks below x = 100, and a jump takes it to another thousand.
      const homes = new Map(walkers.map((it) => [it, 0]));
      let [blended, strays] = [0, 0];
      for (let tick = 1; tick < 100; tick++) {
        for (const entity of walkers) {
          if (random.chance(0.1)) {
            homes.set(entity, homes.get(entity) + 1000);
            const other = parents.find((it) => it !== world.target(entity, ChildOf));
            if (random.chance(0.5)) net.teleport(entity);
            else world.remove(entity, ChildOf) ?? world.add(entity, ChildOf(other));
          }
          world.set(entity, Position.x, homes.get(entity) + tick);
        }
        world.step();
        client.peer.paused = random.chance(0.2);
        net.encode((_, bytes) => (mode.reliable || random.chance(0.7)) && deliver(client, bytes));
        for (const back of HALVES) {
          const moments = [
            client.replica.at(tick - back),
            past.at(Math.max(past.oldest, tick - back)),
          ];
          for (const x of moments.flatMap((it) =>
            walkers.map((entity) => it.tryGet(entity, Position.x) ?? 0),
          )) {
            strays += Number(x % 1000 > tick);
            blended += Number(!Number.isInteger(x));
          }
        }
      }
      expect([strays, blended > 20_000]).toEqual([0, true]);
    },
  );

  test("an entity that a budget updates now and then is drawn on its way", () => {
    const game = new Game({ components: [Position] });
    const { replica } = game.join({ ...mode, maxBytes: 64 });
    const all = game.world.spawnMany(200, Position);
    const random = randomness(1);
    for (let tick = 1; tick <= 200; tick++) {
      game.world.scatter(all, Position.x, Array(200).fill(tick));
      game.world.scatter(
        all,
        Position.y,
        Array.from(all, () => random.below(2)),
      );
      game.tick();
    }
    const updated = [...all].filter((it) => replica.get(it, Position.x) > 190);
    expect(updated.length).toBeGreaterThan(10);
    expect(updated.length).toBeLessThan(150);
    for (const entity of updated)
      expect(replica.at(189.5).get(entity, Position.x)).toBeCloseTo(189.5, 3);
  });

  test("an entity that starts to move after a rest is not drawn moving earlier", () => {
    const game = new Game({ components: [Position] });
    const clients = [Infinity, 500].map((maxBytes) => game.join({ ...mode, maxBytes }));
    const entity = game.world.spawn(Position);
    game.tick(10);
    game.world.set(entity, Position.x, 8);
    game.tick();
    for (const { replica } of clients)
      expect([9, 10, 10.5, 11].map((it) => replica.at(it).get(entity, Position.x))).toEqual([
        0, 0, 4, 8,
      ]);
  });
});

test("a history's searches do not blend across a teleport, also one that is told after its tick", () => {
  const game = new Game({ components: [Position], interest: Grid });
  const { world, net } = game;
  const [jumper, walker, adopted] = world.spawnMany(3, Position);
  const past = history(world, { ticks: 5 });
  world.scatter([jumper, walker, adopted], Position.x, [100, 100, 100]);
  world.add(adopted, ChildOf(walker));
  world.step();
  const midway = () => [...past.at(0.5).spatial(Grid).within(50, 0, 1)];
  expect(midway()).toEqual([jumper, walker]);
  net.teleport(jumper);
  expect(midway()).toEqual([walker]);
});

test("each gives the values that get does, whether or not its callback keeps them", () => {
  const Look = component(
    "Look",
    {
      turn: t.f32(),
      lit: t.bool(),
      at: t.ref(),
      name: t.string(4),
      pair: t.tuple(t.f64(), 2),
      n: t.u32(),
    },
    {
      methods: {
        doubled() {
          return 2 * this.turn;
        },
      },
    },
  );
  const game = new Game({ components: [Look, Health, Position] });
  const { world } = game;
  const { replica } = game.join({}, { interpolate: [[Look.turn, "angle"]] });
  const first = world.spawn(Look({ turn: 3, name: "a" }), Position, Health);
  const second = world.spawn(Look({ at: first, lit: true, n: 2 ** 32 - 1 }), Position);
  game.tick();
  world.set(first, Look, { turn: -3, pair: [2, 4] });
  world.set(second, Position.x, 1);
  game.tick();
  const past = replica.at(1.25);
  const [kept, read] = [[], []];
  const query = past.query(Look, Position, optional(Health));
  query.each((...given) => kept.push(given));
  query.each((look, { x }, health, entity) => {
    read.push([
      look.doubled(),
      look.lit,
      look.at,
      look.name,
      look.pair[1],
      look.n,
      x,
      health?.now,
      entity,
    ]);
  });
  const got = [first, second].map((it) => [
    past.get(it, Look),
    past.get(it, Position),
    past.tryGet(it, Health) ?? null,
    it,
  ]);
  expect(kept).toEqual(got);
  expect(read).toEqual(
    got.map(([look, { x }, health, entity]) => [
      2 * look.turn,
      look.lit,
      look.at,
      look.name,
      look.pair[1],
      look.n,
      x,
      health?.now,
      entity,
    ]),
  );
  expect([got[0][0].turn > 3, got[0][0].pair[1], got[1][1].x]).toEqual([true, 1, 0.25]);
});

test("drawing makes no garbage for each entity", () => {
  const bytes = runModule(
    `import { component, t, World } from "colonnade";
    import { Replica } from "colonnade/client";
    import { Replicator } from "colonnade/replication";
    const Place = component("Place", { x: t.f32(), y: t.f32() });
    const [world, replica] = [new World(), new Replica([Place])];
    const net = new Replicator(world, { components: [Place] });
    net.connect();
    const all = world.spawnMany(20_000, Place);
    for (const x of [0.1, 0.7, 0.9]) {
      world.scatter(all, Place.x, Array(all.length).fill(x));
      world.step();
      net.encode((_, bytes) => replica.apply(bytes));
    }
    const drawn = new Float32Array(1);
    const frame = () => replica.at(1.5).query(Place).each((p) => { drawn[0] = p.x + p.y; });
    let least = Infinity;
    for (let turn = 0; turn < 300; turn++) {
      const before = process.memoryUsage().heapUsed;
      frame();
      const grown = process.memoryUsage().heapUsed - before;
      if (grown >= 0) least = Math.min(least, grown);
    }
    console.log(least);`,
  );
  // One number on the heap for each entity would take 240,000.
  expect(Number(bytes)).toBeLessThan(20_000);
});
