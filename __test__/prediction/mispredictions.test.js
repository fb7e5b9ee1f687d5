// What counts as a wrong prediction, and what only looks like one.
import { added, ChildOf, component, removed, system, t, tag } from "colonnade";
import { describe, expect, test } from "vitest";
import { flawless, fly, netWith, Owned, onFire, Position, Shot, Table } from "./table.js";

const Kit = component("Kit", { last: t.ref(), all: t.array(t.ref(), 4), seen: t.u32() });
const Mine = component("Mine", { power: t.f32() });
const net = netWith({ components: [Kit, Mine], predict: [Kit], quantize: [[Mine.power, 0.5]] });

describe("a spawn of nobody's", () => {
  test.each([1, 3])("may be named by what is predicted (packets: %i)", (every) => {
    const lay = onFire((world, by) => {
      const all = [world.spawn(Mine), world.spawn(Mine)];
      world.set(by, Kit, { last: all[0], all });
      world.spawn(Position, Shot, Owned({ by }), Kit({ last: all[1] }));
    });
    const table = new Table({ net, every, systems: [lay, fly], bundles: [Kit] }).play(4);
    expect(table.outcome).toEqual(flawless(4, 0));
    expect(table.view.get(table.player, Kit)).toEqual(table.server.get(table.player, Kit));
  });

  test("may name another, and tell owned spawns apart", () => {
    const lay = onFire((world, by) => {
      const mine = world.spawn(Mine);
      const kit = world.spawn(Kit({ last: mine }));
      for (const last of [mine, kit]) world.spawn(Position, Shot, Owned({ by }), Kit({ last }));
    });
    expect(new Table({ net, every: 3, systems: [lay, fly] }).play(4).outcome).toEqual(
      flawless(8, 0),
    );
  });

  test("is no excuse for a ref that the server has otherwise", () => {
    const lay = onFire((world, by) => world.set(by, Kit.last, world.spawn(Mine)));
    const table = new Table({ net, systems: [], bundles: [Kit] });
    table.client.addSystems(lay);
    table.server.addSystems(onFire((world, by) => world.set(by, Kit.last, world.spawn(Position))));
    expect(table.play(1).corrections).toMatchObject([{ name: "Kit.last", predicted: null }]);
  });

  const cases = ["before", "after"].flatMap((order) => [1, 3].map((every) => [order, every]));
  test.each(cases)("is added once, for a system %s the cause (packets: %i)", (order, every) => {
    const lay = onFire((world) => {
      for (const power of [1.1, 20.2]) world.spawn(Mine({ power }));
    });
    const counting = (name, term, step) =>
      system({
        name,
        query: [term],
        each(...all) {
          const { world } = all.at(-1);
          for (const it of world.query(Kit))
            world.set(it, Kit.seen, world.get(it, Kit.seen) + step);
        },
      });
    const readers = [counting("come", added(Mine), 1), counting("gone", removed(Mine), 100)];
    const systems = order === "after" ? [lay, ...readers] : [...readers, lay];
    const { corrections, view, player } = new Table({ net, every, systems, bundles: [Kit] }).play(
      4,
    );
    expect([corrections, view.get(player, Kit.seen)]).toEqual([[], 8]);
  });
});

describe.each([
  ["despawn", (world, it) => world.despawn(it)],
  ["disable", (world, it) => world.disable(it, { descendants: true })],
])("a predicted %s of a tree", (_, act) => {
  const Cursed = tag("Cursed");
  function played(...secrets) {
    const use = onFire((world, player) => {
      for (const it of world.sources(player, ChildOf)) if (!world.has(it, Cursed)) act(world, it);
    });
    const net = netWith({ components: [ChildOf], owner: ChildOf });
    const table = new Table({ net, systems: [use] });
    const bag = table.server.spawn(Position({ x: 5 }), ChildOf(table.player), ...secrets);
    const tree = [bag, table.server.spawn(Position, ChildOf(bag))];
    const shown = () => tree.map((it) => table.view.isAlive(it));
    table.run(0.6).frame({ fire: true });
    expect(shown()).toEqual([false, false]);
    return { bag, corrections: table.run(1).corrections, shown: shown() };
  }

  test("is no correction if the server agrees", () => {
    expect(played()).toMatchObject({ corrections: [], shown: [false, false] });
  });

  test("is one correction if it does not", () => {
    const { bag, corrections, shown } = played(Cursed);
    expect(shown).toEqual([true, true]);
    expect(corrections).toMatchObject([
      { entity: bag, name: "Position.x", predicted: undefined, actual: 5 },
    ]);
  });
});
