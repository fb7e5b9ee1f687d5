import {
  ChildOf,
  changed,
  has,
  history,
  not,
  or,
  spatialIndex,
  system,
  World,
  where,
  withTarget,
  write,
} from "colonnade";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Burning, Game, Health, Owes, Position } from "../net/support.js";
import { refusal, sorted } from "../support/fixtures.js";
import { READERS } from "./readers.js";

/** Terms, and what they say in calls by handle. */
const some = (relation, test) => (reader, it) =>
  [...reader.targets(it, relation)].some((target) => test(reader, target));
const burns = (reader, it) => reader.has(it, Burning);
const CASES = [
  [withTarget(ChildOf, Burning), some(ChildOf, burns)],
  [not(withTarget(Owes, Burning)), (...of) => !some(Owes, burns)(...of)],
  [
    withTarget(Owes, not(Burning), Health),
    some(Owes, (reader, it) => !burns(reader, it) && reader.has(it, Health)),
  ],
  [withTarget(Owes, withTarget(ChildOf, Burning)), some(Owes, some(ChildOf, burns))],
  [
    withTarget(Owes, withTarget(Owes, not(Owes))),
    some(
      Owes,
      some(Owes, (reader, it) => !reader.has(it, Owes)),
    ),
  ],
  [
    or(Health, withTarget(ChildOf, not(Burning))),
    (reader, it) => reader.has(it, Health) || some(ChildOf, (...of) => !burns(...of))(reader, it),
  ],
];
const CHANGES = [
  (world, a) => world.add(a, Burning),
  (world, a) => world.remove(a, Burning),
  (world, a) => world.add(a, Health),
  (world, a, b) => world.add(a, Owes(b)),
  (world, a, b) => world.addMany([a, b], Owes(b), Burning),
  (world, a) => world.remove(a, Owes),
  (world, a, b) => a > b && world.add(a, ChildOf(b)),
  (world, a) => world.spawn(Position, ChildOf(a)),
  (world, a) => world.despawn(a),
];

describe.each(READERS)("withTarget in %s", (_, open) => {
  test("selects, and tells observers, as calls by handle say", () => {
    const change = fc.tuple(fc.constantFrom(...CHANGES), fc.nat(), fc.nat());
    const property = fc.property(
      fc.array(fc.array(change, { maxLength: 3 }), { size: "medium" }),
      (steps) => {
        const { world, reader, sync } = open();
        world.spawnMany(6, Position);
        sync();
        const watched = CASES.map(([term, holds]) => {
          const [query, inside] = [reader.query(Position, term), new Set()];
          reader.on("enter", query, (it) => expect(inside.size).toBe(inside.add(it).size - 1), {
            existing: true,
          });
          reader.on("exit", query, (it) => expect(inside.delete(it)).toBe(true));
          return { query, inside, holds };
        });
        for (const changes of steps) {
          for (const [apply, ...picks] of changes) {
            const all = world.query(Position).entities();
            if (all.length > 0) apply(world, ...picks.map((it) => all[it % all.length]));
          }
          sync();
          const all = sorted(reader.query(Position));
          for (const { query, inside, holds } of watched) {
            const wanted = all.filter((it) => holds(reader, it));
            expect([sorted(query), sorted(inside), all.filter((it) => query.has(it))]).toEqual([
              wanted,
              wanted,
              wanted,
            ]);
          }
        }
        world.dispose();
      },
    );
    fc.assert(property, { seed: 18, numRuns: 40 });
  });

  test("takes a step for each pair however deeply it is nested", () => {
    const { world, reader, sync } = open();
    const all = world.spawnMany(8, Position);
    for (const target of all) world.addMany(all, Owes(target));
    sync();
    let term = has(Burning);
    for (let depth = 0; depth < 25; depth++) term = withTarget(Owes, term);
    expect([reader.query(term).count, reader.query(term).has(all[0])]).toEqual([0, false]);
  });
});

test("a replica's past has the targets of its time, and a rollback is followed", () => {
  const game = new Game({ components: [Position, Burning, ChildOf] });
  const [{ world }, { replica }] = [game, game.join()];
  const ship = world.spawn(Position);
  const gun = world.spawn(Position, ChildOf(ship));
  const [past, term] = [history(world, { ticks: 8 }), withTarget(ChildOf, Burning)];
  world.step();
  game.send();
  const { tick } = world;
  world.add(ship, Burning);
  world.step();
  game.send();
  const found = () => [world, replica].map((it) => [...it.query(term)]);
  expect([found(), replica.at(tick).query(term).count]).toEqual([[[gun], [gun]], 0]);
  past.rollback(tick);
  game.send();
  expect(found()).toEqual([[], []]);
});

test.each(["kernel", "each"])("a system's %s sees what the one before did to targets", (kind) => {
  const world = new World();
  const ship = world.spawn(Health);
  const [gun, rock] = [world.spawn(Position, ChildOf(ship)), world.spawn(Position)];
  const flicker = (_, { Burning, entity, tick }) => {
    if (tick % 3 === 0) Burning.add(entity);
    else Burning.remove(entity);
  };
  const onFire = withTarget(ChildOf, Burning);
  world.addSystems(
    system({ name: "flicker", query: [Health], uses: { Burning }, [kind]: flicker }),
    system({
      name: "burn",
      query: [write(Position), onFire],
      [kind]: (p) => {
        p.x++;
      },
    }),
    system({
      name: "rest",
      query: [write(Position), not(onFire)],
      [kind]: (p) => {
        p.y++;
      },
    }),
  );
  for (let tick = 0; tick < 6; tick++) world.step();
  expect([gun, rock].map((it) => world.get(it, Position))).toEqual([
    { x: 2, y: 4 },
    { x: 0, y: 6 },
  ]);
});

test("a target may be disabled, or asked about its space", () => {
  const world = new World();
  const level = world.space("level");
  const query = world.query(withTarget(Owes, level));
  for (let round = 0; round < 2; round++) {
    const bank = level.spawn();
    const debtor = world.spawn(Owes(bank));
    world.disable(bank);
    expect([...query]).toEqual([debtor]);
    level.despawn();
    expect(query.count).toBe(0);
  }
});

test("what cannot be asked of a target is refused", () => {
  refusal(() => withTarget(Burning, Burning), "INVALID_ARGUMENT", /relation/);
  for (const terms of [[], [write(Health)], [changed(Health)], [not(where(() => true))]])
    refusal(() => withTarget(ChildOf, ...terms), "INVALID_QUERY", /withTarget/);
  const filter = [withTarget(ChildOf, Burning)];
  refusal(
    () => spatialIndex("G", { position: Position, cellSize: 1, filter }),
    "INVALID_DEFINITION",
    /withTarget/,
  );
});
