// @vitest-environment happy-dom
import { ANY, ChildOf, component, not, objectComponent, system, t, World, write } from "colonnade";
import { describe, expect, test, vi } from "vitest";
import { Game, Grid, Match, Owes, Owner } from "../../net/support.js";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import { countingWorld, FRAMEWORKS, frame, requests, unmountAll } from "./support.js";

/** Makes each change in a frame of its own. */
function play(...changes) {
  for (const change of changes) {
    change();
    frame();
  }
}

describe.each(FRAMEWORKS)("%s", (_, { watch }) => {
  test("updates once a frame, and only for another value", () => {
    const world = new World();
    const [e, other] = world.spawnMany(2, Position);
    const [xs, wholes] = [
      watch(world, "Field", e, Position.x),
      watch(world, "Component", e, Position),
    ];
    const setX = (...values) => {
      for (const x of values) {
        world.set(e, Position.x, x);
        world.step();
      }
    };
    setX(1, 2, 3);
    expect(xs).toEqual([0]);
    play(
      frame,
      () => setX(3),
      () => setX(9, 3),
      () => world.set(other, Position.x, 7),
      () => world.add(e, Frozen),
      () => world.set(e, Position.y, 4),
      () => setX(NaN),
      () => setX(NaN),
    );
    expect(xs).toEqual([0, 3, NaN]);
    expect(wholes.map(Object.values)).toEqual([
      [0, 0],
      [3, 0],
      [3, 4],
      [NaN, 4],
    ]);
  });

  test("sees what kernels and raw columns write", () => {
    const world = new World();
    const e = world.spawn(Position);
    const kernel = (p) => {
      p.x += 2;
    };
    world.addSystems(system({ name: "move", query: [write(Position)], kernel }));
    const xs = watch(world, "Field", e, Position.x);
    play(
      () => world.step(),
      () => world.query(write(Position)).chunks((p, count) => p.x.fill(9, 0, count)),
    );
    expect(xs).toEqual([0, 2, 9]);
  });

  test("compares lists, text and bytes by value", () => {
    const Bag = component("Bag", {
      names: t.array(t.string(8), 4),
      keys: t.array(t.bytes(4), 2),
      grid: t.buffer(t.u8(), 2),
    });
    const world = new World();
    const e = world.spawn(Bag({ names: ["剣"], keys: [Uint8Array.of(1)] }));
    const [bags, grids] = [watch(world, "Component", e, Bag), watch(world, "Field", e, Bag.grid)];
    play(
      () => world.set(e, Bag, { names: ["剣"], keys: [Uint8Array.of(1)] }),
      () => world.set(e, Bag.keys, [Uint8Array.of(2)]),
      () => world.accessor(e, write(Bag)).grid.fill(5),
    );
    expect(bags.map(({ keys }) => keys[0][0])).toEqual([1, 2, 2]);
    expect(grids.map((grid) => [...grid])).toEqual([
      [0, 0],
      [5, 5],
    ]);
  });

  test("gives nothing for an entity that is dead, null or lacks it", () => {
    const world = new World();
    const e = world.spawn(Health);
    const seen = [
      ["Field", Health.now],
      ["Component", Health],
      ["Has", Health],
      ["Target", ChildOf],
      ["Children"],
    ].map(([name, ...rest]) => [e, null].map((it) => watch(world, name, it, ...rest)));
    play(
      () => world.remove(e, Health),
      () => world.add(e, Health({ now: 1 })),
      () => world.despawn(e),
      () => world.spawn(Health),
    );
    expect(seen[0][0]).toEqual([100, undefined, 1, undefined]);
    expect(seen[2][0]).toEqual([true, false, true, false]);
    const absent = [undefined, undefined, false, null, []];
    expect(seen.map(([ofDead]) => ofDead.at(-1))).toEqual(absent);
    expect(seen.map(([, ofNull]) => ofNull)).toEqual(absent.map((it) => [it]));
  });

  test("follows singletons, pairs and refs", () => {
    const world = new World();
    const [bank, ship] = world.spawnMany(2);
    const e = world.spawn(Owner({ player: ship }), Owes(bank, { gold: 5 }));
    const seen = [
      watch(world, "Field", Match.round),
      watch(world, "Component", Match),
      watch(world, "Component", e, Owes(bank)),
      watch(world, "Has", e, Owes(ANY)),
      watch(world, "Target", e, Owes),
      watch(world, "Children", bank, Owes),
      watch(world, "Children", bank),
      watch(world, "Field", e, Owner.player),
    ];
    play(
      () => world.singleton(Match).round++,
      () => world.set(e, Owes(bank), { gold: 6 }),
      () => world.add(ship, ChildOf(bank)),
      () => world.despawn(bank),
    );
    expect(seen).toEqual([
      [1, 2],
      [1, 2].map((round) => ({ round, left: 0 })),
      [{ gold: 5 }, { gold: 6 }, undefined],
      [true, false],
      [bank, null],
      [[e], []],
      [[], [ship], []],
      [ship, null],
    ]);
  });

  test("follows a query's entities and their order", () => {
    const world = new World();
    const [a, b] = [1, 2].map((now) => world.spawn(Health({ now })));
    const ranking = world.query(Health).sortBy(Health.now, "desc");
    const seen = [
      watch(world, "Query", Health, not(Frozen)),
      watch(world, "Query", ranking),
      watch(world, "QueryFirst", ranking),
      watch(world, "QueryFirst", Frozen),
    ];
    play(
      () => world.set(b, Health.now, 3),
      () => world.set(a, Health.now, 4),
      () => world.despawn(world.spawn(Health)),
      () => world.add(b, Frozen),
      () => world.disable(a),
    );
    expect(seen).toEqual([
      [[a, b], [a], []],
      [[b, a], [a, b], [b]],
      [b, a, b],
      [null, b],
    ]);
  });

  test("goes on after a restore, also for an entity that comes back", () => {
    const world = new World();
    const parent = world.spawn();
    const e = world.spawn(Health, ChildOf(parent));
    const saved = world.snapshot();
    const seen = [watch(world, "Field", e, Health.now), watch(world, "Query", ChildOf(parent))];
    play(
      () => world.despawn(parent),
      () => world.restore(saved),
      () => world.set(e, Health.now, 5),
      () => world.remove(e, ChildOf),
    );
    expect(seen).toEqual([
      [100, undefined, 100, 5],
      [[e], [], [e], []],
    ]);
  });

  test("shows an object again when it is marked, also after a restore", () => {
    const Bag = objectComponent("Bag", () => [], { save: (bag) => bag, load: (bag) => bag });
    const { world, active } = countingWorld();
    const e = world.spawn(Bag);
    const saved = world.snapshot();
    const bags = watch(world, "Component", e, Bag);
    const mark = () => {
      world.markChanged(e, Bag);
      world.flush();
    };
    play(mark, frame);
    expect(bags).toHaveLength(2);
    play(() => world.restore(saved), mark, frame);
    expect(bags).toHaveLength(4);
    expect(bags[3]).toBe(world.get(e, Bag));
    unmountAll();
    expect(active.size).toBe(0);
  });

  test("follows a replica, as an entity leaves its view and comes back", () => {
    const game = new Game({ components: [Position, Match], interest: Grid });
    const { world } = game;
    const [me, e] = world.spawnMany(2, Position);
    const { replica } = game.join({ entity: me, radius: 10 });
    const seen = [watch(replica, "Field", e, Position.x), watch(replica, "Query", Position)];
    for (const x of [1, 1, 50, 2]) {
      world.set(e, Position.x, x);
      play(() => game.tick(2));
    }
    expect(seen).toEqual([
      [undefined, 1, undefined, 2],
      [[], [me, e], [me], [me, e]],
    ]);
  });

  test("reads nothing once it is unmounted, and never changes the world", () => {
    const world = new World();
    const e = world.spawn(Health);
    const hash = world.hash();
    watch(world, "Field", e, Health.now);
    watch(world, "Query", Position, not(Frozen));
    const reads = vi.spyOn(world, "tryGet");
    frame();
    expect([reads.mock.calls.length, world.hash()]).toEqual([1, hash]);
    unmountAll();
    frame();
    expect([reads.mock.calls.length, requests.size]).toEqual([1, 0]);
  });

  test("keeps its last value when the world is disposed first", () => {
    const world = new World();
    const e = world.spawn(Health);
    const seen = [
      watch(world, "Field", e, Health.now),
      watch(world, "Has", e, Health),
      watch(world, "Query", Health),
      watch(world, "Field", Match.round),
    ];
    play(() => world.dispose());
    expect(seen).toEqual([[100], [true], [[e]], [1]]);
  });

  test("says what is wrong with its arguments", () => {
    const world = new World();
    const e = world.spawn(Health);
    refusal(() => watch({}, "Has", e, Health), "INVALID_ARGUMENT", /a World or a Replica/);
    refusal(() => watch(world, "Field", e, Health), "INVALID_ARGUMENT", /expected a field/);
    refusal(() => watch(world, "Field", e, Health.misspelt), "INVALID_ARGUMENT", /got undefined/);
    refusal(() => watch(world, "Has", "1", Health), "INVALID_ARGUMENT", /an entity or null/);
    refusal(() => watch(world, "Query", 5), "INVALID_QUERY", /a query term/);
  });
});
