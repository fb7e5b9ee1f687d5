// @vitest-environment happy-dom
import { ChildOf, history, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position } from "../../support/fixtures.js";
import { act, countingWorld, FRAMEWORKS, frame, isSolid2, unmountAll } from "./support.js";

/** Another game, whose entities have the first handles. */
function foreign(...bundles) {
  const other = new World();
  return { strangers: [...other.spawnMany(3, ...bundles)], bytes: other.snapshot() };
}

describe.each(FRAMEWORKS)("%s", (_, { call, Component, Entities, Entity, h, mount, useEntity }) => {
  const show = (world, element) => mount(world, () => element, { strict: true });
  const frozen = h(Component, { add: Frozen });
  const listener = (heard) =>
    h(() => void call("On", "add", Health, (e) => heard.push(e), { entity: useEntity() }));

  test("<Entity> leaves another game's entities alone, and spawns its own", () => {
    const { world, active } = countingWorld();
    const [{ strangers, bytes }, heard] = [foreign(Position), []];
    show(world, h(Entity, null, frozen, h(Component, { add: Position }), listener(heard)));
    act(() => world.restore(bytes));
    const own = [...world.query(Frozen)];
    world.addMany([...strangers, ...own], Health);
    expect([world.entityCount, own.length, heard]).toEqual([4, 1, own]);
    expect(strangers).not.toContain(own[0]);
    unmountAll();
    expect([[...world.query(Position)].sort(), active.size]).toEqual([strangers, 0]);
  });

  test.each(["restore", "rollback"])("nor takes what an observer spawns after a %s", (way) => {
    const world = new World();
    const [bytes, past] = [world.snapshot(), history(world, { ticks: 4 })];
    world.on("restore", () => world.spawnMany(3, Position));
    show(world, h(Entity, null, frozen));
    world.step();
    act(() => (way === "restore" ? world.restore(bytes) : past.rollback(0)));
    expect([world.query(Frozen).count, world.query(Frozen, Position).count]).toEqual([1, 0]);
    unmountAll();
    expect([world.entityCount, world.query(Position).count]).toEqual([3, 3]);
  });

  test("an unmount by an earlier observer of the restore despawns no stranger", () => {
    const world = new World();
    world.on("restore", unmountAll);
    show(world, h(Entity, null, frozen));
    world.restore(foreign(Frozen).bytes);
    expect([world.entityCount, world.query(Frozen).count]).toEqual([3, 3]);
  });

  test("new entities that get the old handles get their components, pairs and observers", () => {
    const [world, heard] = [new World(), []];
    const empty = world.snapshot();
    const child = (parent) => h(Entity, null, h(Component, { add: ChildOf(parent) }), frozen);
    show(
      world,
      h(Entity, null, (parent) => h(Entity, { entity: parent }, listener(heard), child(parent))),
    );
    const family = () => [
      world.query(Frozen).first,
      world.target(world.query(Frozen).first, ChildOf),
    ];
    const before = family();
    act(() => world.restore(empty));
    world.add(before[1], Health);
    // Solid 2 makes the new child before it takes the old one away.
    const handle = isSolid2 ? expect.any(Number) : before[0];
    expect([family(), world.entityCount, heard]).toEqual([[handle, before[1]], 2, [before[1]]]);
  });

  test("an entity that lives through a rollback stays, with its values", () => {
    const [world, heard] = [new World(), []];
    show(world, h(Entity, null, h(Component, { add: Position }), listener(heard)));
    const own = world.query(Position).first;
    world.set(own, Position.x, 4);
    const past = history(world, { ticks: 4 });
    world.step();
    act(() => past.rollback(0));
    world.add(own, Health);
    expect([world.entityCount, world.get(own, Position.x), heard]).toEqual([1, 4, [own]]);
  });

  test("<Component> and observers do nothing to a stranger with the handle that they were given", () => {
    const [world, heard] = [new World(), []];
    const [entity, target] = world.spawnMany(2);
    const ofPair = h(() => void call("On", "add", ChildOf(target), (e) => heard.push(e)));
    const placed = h(Component, { add: Position });
    show(world, h(Entity, { entity }, frozen, placed, listener(heard), ofPair));
    act(() => world.restore(foreign(Position).bytes));
    frame();
    world.add(entity, Health, ChildOf(target));
    expect([world.has(entity, Frozen), heard]).toEqual([false, []]);
    unmountAll();
    expect(world.has(entity, Position)).toBe(true);
  });

  test("<Component> makes no pair with a stranger", () => {
    const world = new World();
    const entity = world.spawn();
    const bytes = world.snapshot();
    const parent = world.spawn();
    let stranger;
    world.on("restore", () => (stranger = world.spawn()));
    show(world, h(Entity, { entity }, h(Component, { add: ChildOf(parent) })));
    act(() => world.restore(bytes));
    expect([stranger, world.target(entity, ChildOf)]).toEqual([parent, null]);
  });

  test("a row of <Entities> goes on for the entity with its handle, only if that matches", () => {
    const [world, heard] = [new World(), []];
    const empty = world.snapshot();
    const entity = world.spawn(Position);
    show(world, h(Entities, { query: [Position] }, frozen, listener(heard)));
    const isServed = () => {
      world.add(entity, Health);
      return [world.has(entity, Frozen), heard.splice(0).length];
    };
    act(() => world.restore(foreign(Position).bytes));
    expect(isServed()).toEqual([true, 1]);
    act(() => world.restore(empty));
    expect(world.spawn(Position)).toBe(entity);
    frame();
    expect(isServed()).toEqual([true, 1]);
    act(() => world.restore(foreign().bytes));
    expect(isServed()).toEqual([false, 0]);
  });
});
