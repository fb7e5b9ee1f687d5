// What a walk queues must end as it would have outside the walk.
import { ChildOf, component, relation, tag, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { Health, refusal } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

const Once = tag("Once");
const Owes = relation("Owes", { fields: ["total", "last"] });

function inWalk(world, action) {
  const marker = world.spawn(Once);
  world.query(Once).each(action);
  world.despawn(marker);
}

describe.each(["table", "sparse", "pair"])("a write behind a queued add, in a %s", (storage) => {
  const Damage =
    storage === "pair" ? undefined : component("Damage", ["total", "last"], { storage });
  test.each([
    ["a bare add", ["add", "hit", "add", "hit", "add", "hit"]],
    ["an add of another field", ["other", "hit", "other", "hit"]],
    ["an add of that field", ["zero", "set"]],
    ["a removal", ["remove", "add", "set"]],
    ["writes of both kinds", ["hit", "add", "hit", "zero", "set", "other"]],
  ])("is kept, after %s", (_, calls) => {
    const [queued, direct] = [inWalk, (_, action) => action()].map((around) => {
      const world = new World();
      const [boss, bank] = world.spawnMany(2);
      const bundle = Damage ?? ((values) => Owes(bank, values));
      const what = Damage ?? Owes(bank);
      const write = (total) =>
        Damage ? world.set(boss, Damage.total, total) : world.set(boss, what, { total });
      const actions = {
        add: () => world.add(boss, what),
        other: () => world.add(boss, bundle({ last: 7 })),
        zero: () => world.add(boss, bundle({ total: 0 })),
        remove: () => world.remove(boss, what),
        hit: () => write(world.get(boss, what).total + 10),
        set: () => write(5),
      };
      world.add(boss, bundle({ total: 1, last: 1 }));
      around(world, () => {
        for (const call of calls) actions[call]();
      });
      return world.get(boss, what);
    });
    expect(queued).toEqual(direct);
  });
});

test("an observer of a removal can add and set anew, and can sum on another entity", () => {
  const world = new World();
  const [judge, ...all] = world.spawnMany(4, Health({ now: 0 }));
  const stop = world.on("remove", Health, (entity) => {
    for (const it of [entity, judge]) world.add(it, Health);
    world.set(entity, Health.now, 50);
    world.set(judge, Health.now, world.get(judge, Health.now) + 1);
  });
  world.removeMany(all, Health);
  stop();
  expect([...world.gather([judge, ...all], Health.now)]).toEqual([3, 50, 50, 50]);
});

test("a walk can turn a hierarchy round, and a true cycle is still refused", () => {
  const world = new World();
  const [root, upper, lower, other] = world.spawnMany(4);
  world.add(upper, ChildOf(root));
  world.add(lower, ChildOf(upper));
  inWalk(world, () => {
    world.add(other, ChildOf(root));
    refusal(() => world.add(upper, ChildOf(lower)), "RELATION_CYCLE");
    world.add(lower, ChildOf(root));
    world.addMany([upper], ChildOf(lower));
  });
  expect([...world.ancestors(upper, ChildOf)]).toEqual([lower, root]);
  inWalk(world, () => {
    world.remove(lower, ChildOf);
    world.add(root, ChildOf(lower));
  });
  expect([...world.ancestors(other, ChildOf)]).toEqual([root, lower]);
  const stillCyclic = () => {
    world.add(other, ChildOf(upper));
    world.add(lower, ChildOf(other));
  };
  refusal(() => inWalk(world, stillCyclic), "RELATION_CYCLE");
  expect(world.target(lower, ChildOf)).toBe(null);
});

test.each([
  ["despawned", (_, room) => room.despawn()],
  ["cleared", (world) => world.clear()],
  ["despawned in a walk", (world, room) => inWalk(world, () => room.despawn())],
])("what is spawned in a space while it is %s belongs to it", (_, end) => {
  const world = new World();
  const room = world.space("room");
  const loot = [];
  for (let made = 0; made < 2; made++) room.spawn(Health);
  world.on("remove", Health, () => loot.push(room.spawn()));
  end(world, room);
  expect([loot.length, [...room.entities()]]).toEqual([2, loot]);
  room.despawn();
  expect(world.entityCount).toBe(0);
  checkInvariants(world);
});

test('an "exit" observer that is stopped while an entity leaves hears of each once', () => {
  const world = new World();
  const [first, second] = world.spawnMany(2, Health);
  const heard = [];
  const stop = world.on("exit", world.query(Health), (it) => heard.push(it), { existing: true });
  world.remove(second, Health);
  world.add(second, Health);
  world.on("despawn", first, () => stop());
  world.despawn(first);
  expect(heard).toEqual([second, first, second]);
});
