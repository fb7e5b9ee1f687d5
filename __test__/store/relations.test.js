import { ANY, ChildOf, component, IsA, not, related, relation, t, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, Position, refusal, sorted } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

const Owes = relation("Owes", { fields: { gold: t.u32() } });

test("despawning the middle of three generations leaves no trace of it or its descendants", () => {
  const world = new World();
  const elder = world.spawn();
  const middle = world.spawn(ChildOf(elder));
  const child = world.spawn(ChildOf(middle), Owes(elder));
  world.add(elder, Owes(child));
  expect([[...world.descendants(elder, ChildOf)], [...world.ancestors(child, ChildOf)]]).toEqual([
    [middle, child],
    [middle, elder],
  ]);
  expect([world.root(child, ChildOf), world.root(elder, ChildOf)]).toEqual([elder, elder]);
  world.despawn(middle);
  for (const entity of [elder, middle, child, ...world.spawnMany(2)]) {
    for (const it of [ChildOf, Owes]) {
      expect([
        ...world.sources(entity, it),
        ...world.targets(entity, it),
        world.target(entity, it),
      ]).toEqual([null]);
    }
  }
  expect([world.query(ChildOf(ANY)).count, world.query(related(elder)).count]).toEqual([0, 0]);
  checkInvariants(world);
});

// Quadratic work on these sizes would outlast the test's time-out many times over.
test("one entity can have 200,000 targets", () => {
  const world = new World();
  const [debtor, creditors] = [world.spawn(), world.spawnMany(200_000)];
  creditors.forEach((creditor, gold) => void world.add(debtor, Owes(creditor, { gold })));
  expect(creditors.every((it, gold) => world.get(debtor, Owes(it)).gold === gold)).toBe(true);
  world.despawnMany(creditors.subarray(1));
  expect([[...world.targets(debtor, Owes)], world.stats().tables]).toEqual([[creditors[0]], 2]);
});

test.each(["down", "up"])("a chain 100,000 deep is built %swards, walked and despawned", (way) => {
  const world = new World();
  const chain = world.spawnMany(100_000, Position);
  for (let i = 1; i < chain.length; i++) {
    const at = way === "down" ? i : chain.length - i;
    world.add(chain[at], ChildOf(chain[at - 1]));
  }
  refusal(() => world.add(chain[0], Frozen, ChildOf(chain.at(-1))), "RELATION_CYCLE");
  expect(world.has(chain[0], Frozen)).toBe(false);
  expect(
    world
      .query(Position)
      .hierarchy(ChildOf)
      .entities()
      .every((it, at) => it === chain[at]),
  ).toBe(true);
  let removals = 0;
  world.on("remove", ChildOf, () => removals++);
  world.despawn(chain[0]);
  expect([world.entityCount, removals]).toEqual([0, 99_999]);
});

test("a dead or missing target is refused, and nothing changes", () => {
  const world = new World();
  const [entity, dead] = world.spawnMany(2);
  world.despawn(dead);
  refusal(() => world.add(entity, Position, Owes(dead)), "DEAD_ENTITY", /target of Owes/);
  refusal(() => world.spawn(Owes(dead)), "DEAD_ENTITY");
  refusal(() => world.add(entity, Owes), "INVALID_ARGUMENT", /needs a target/);
  refusal(() => Owes(undefined), "INVALID_ARGUMENT");
  refusal(() => world.get(entity, Owes(entity)), "MISSING_COMPONENT", `Owes(${entity})`);
  expect([world.components(entity), world.spawn()]).toEqual([[], dead + 2 ** 24]);
});

test("set and insert in a walk go by the pair, not the relation", () => {
  const world = new World();
  const [a, b, c] = world.spawnMany(3);
  world.add(a, Owes(b), Frozen);
  world.query(Frozen).each(() => {
    world.insert(a, Owes(c));
    refusal(() => world.insert(a, Owes(c)), "ALREADY_PRESENT");
    world.set(a, Owes(c), { gold: 2 });
    world.set(a, Owes(b), { gold: 1 });
  });
  const seen = [];
  world.query(Owes(b), write(Owes(c))).each((first, second) => seen.push(first.gold, second.gold));
  expect(seen).toEqual([1, 2]);
});

test("a query about a target is dropped with it, and one that is held goes on working", () => {
  const world = new World();
  const parent = world.spawn();
  const [child, other] = [world.spawn(ChildOf(parent)), world.spawn()];
  const [children, others] = [world.query(ChildOf(parent)), world.query(not(ChildOf(parent)))];
  expect([[...children], world.query(ChildOf(parent)) === children]).toEqual([[child], true]);
  world.despawn(parent);
  const heirs = world.spawnMany(2);
  world.add(heirs[1], ChildOf(heirs[0]));
  expect([world.stats().queries, children.count, sorted(others)]).toEqual([
    0,
    0,
    [other, ...heirs],
  ]);
});

test("a sorted or layered view is computed only when its inputs have changed", () => {
  const world = new World();
  const [a, b, c] = [3, Number.NaN, -0].map((x) => world.spawn(Position({ x })));
  const [ranked, layered] = [
    world.query().sortBy(Position.x),
    world.query(Position).hierarchy(ChildOf),
  ];
  const after = (change) => {
    change();
    const before = world.stats().viewsComputed;
    return [[...ranked], [...layered], world.stats().viewsComputed - before];
  };
  expect(after(() => {})).toEqual([[c, a, b], [a, b, c], 2]);
  expect(after(() => world.set(a, Position, { x: 3, y: 1 }))[2]).toBe(0);
  expect(after(() => world.set(a, Position.x, 0))).toEqual([[a, c, b], [a, b, c], 1]);
  expect(after(() => world.add(a, ChildOf(c)))).toEqual([[a, c, b], [b, c, a], 1]);
  const unrelated = world.query(Position).sortBy(Position.y);
  expect(unrelated.count).toBe(3);
  const before = world.stats().viewsComputed;
  world.spawn(Health);
  expect([unrelated.count, world.stats().viewsComputed]).toEqual([3, before]);
  refusal(() => ranked.chunks(() => {}), "INVALID_QUERY", /sortBy/);
  refusal(() => ranked.hierarchy(Owes), "INVALID_QUERY", /exclusive, acyclic/);
});

test("a sorted walk keeps its order while it rewrites its keys and walks itself", () => {
  const world = new World();
  const entities = [1, 2, 3].map((x) => world.spawn(Position({ x })));
  const ranked = world.query(write(Position)).sortBy(Position.x);
  const seen = [];
  ranked.each((position, entity) => {
    position.x *= -1;
    seen.push([entity, ranked.first]);
  });
  expect(seen).toEqual(entities.map((entity) => [entity, entity]));
});

test("instantiate copies a tree, and points its links at the copies", () => {
  const Turret = component(
    "Turret",
    { hull: t.ref(), aims: t.array(t.ref(), 2) },
    { storage: "sparse" },
  );
  const world = new World({ maxEntities: 7 });
  const [library, bank] = world.spawnMany(2);
  const hull = world.spawn(Health({ now: 5 }), ChildOf(library), Owes(bank, { gold: 3 }));
  const gun = world.spawn(ChildOf(hull), Turret({ hull, aims: [bank, hull] }));
  world.disable(hull);
  const tank = world.instantiate(hull);
  const [copy] = world.sources(tank, ChildOf);
  expect([
    world.get(tank, Health.now),
    world.get(tank, Owes(bank)).gold,
    world.isDisabled(tank),
  ]).toEqual([5, 3, false]);
  expect([world.target(tank, IsA), world.target(copy, IsA), world.target(tank, ChildOf)]).toEqual([
    hull,
    gun,
    null,
  ]);
  expect(world.get(copy, Turret)).toEqual({ hull: tank, aims: [bank, tank] });
  refusal(() => world.instantiate(hull), "ENTITY_LIMIT");
  expect(world.entityCount).toBe(6);
});
