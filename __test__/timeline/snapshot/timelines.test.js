// What waits, or has just begun, when the world goes back or is recorded.
import { changed, component, history, record, spatialIndex, system, t, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";
import { Health, refusal } from "../../support/fixtures.js";

test("a queued reference to an entity that a rollback undoes does not reach its successor", () => {
  const Aim = component("Aim", { power: t.u8(), foe: t.ref(), others: t.array(t.ref(), 3) });
  const world = new World();
  const old = world.spawn();
  const past = history(world, { ticks: 2 });
  const undone = world.spawn();
  const successor = world.commands.spawn();
  const archer = world.commands.spawn(
    Health,
    Aim({ power: 3, foe: undone, others: [undone, old] }),
  );
  past.rollback(0);
  world.step();
  expect(successor.entity).toBe(undone);
  expect(world.get(archer.entity, Aim)).toEqual({ power: 3, foe: null, others: [null, old] });
});

test("a restore skips a tick's own command, also if that was the world's first", () => {
  const world = new World();
  const run = () => world.tick === 0 && world.commands.spawn();
  world.addSystems(system({ name: "give", run }));
  world.step();
  world.restore(new World().snapshot());
  world.commands.flush();
  expect([world.entityCount, world.commands.skipped]).toEqual([0, 1]);
});

test("a startup system runs again after a rollback to before it, unless a restore passed it over", () => {
  const world = new World();
  const level = system({ name: "level", phase: "startup", run: () => world.spawn() });
  const past = history(world, { ticks: 9 });
  const countAfter = (goBack) => {
    goBack();
    world.step();
    return world.entityCount;
  };
  world.step();
  const saved = world.snapshot({ history: true });
  const ways = [
    () => world.addSystems(level),
    () => past.rollback(2),
    () => past.rollback(1),
    () => world.restore(saved),
    () => past.rollback(1),
  ];
  expect(ways.map(countAfter)).toEqual([1, 1, 1, 0, 0]);

  const heir = new World();
  heir.addSystems(level);
  const inherited = history(heir, { ticks: 9 });
  heir.restore(world.snapshot({ history: true }));
  inherited.rollback(1);
  heir.step();
  expect(heir.hash()).toBe(world.hash());
});

test("while recording, a fixed system that reads changes cannot be run by hand", () => {
  const world = new World();
  const looking = (name, term) => system({ name, query: [term], each() {} });
  const [reading, plain] = [looking("reading", changed(Health)), looking("plain", Health)];
  const drawing = system({ name: "drawing", phase: "update", query: [changed(Health)], each() {} });
  world.addSystems(reading, plain, drawing);
  record(world);
  for (const it of [plain, drawing]) world.runSystem(it);
  refusal(() => world.runSystem(reading), "UNRECORDED_WRITE", /"reading"/);
  refusal(() => world.schedule.runPhase("fixed"), "UNRECORDED_WRITE", /"reading"/);
});

test("a history and a replica give the same single floats between two ticks", () => {
  const Pose = component("Pose", { x: t.f32(), y: t.f32(), pair: t.tuple(t.f32(), 2) });
  const world = new World();
  const entity = world.spawn(Pose);
  const past = history(world, { ticks: 4 });
  const [net, replica] = [new Replicator(world, { components: [Pose] }), new Replica([Pose])];
  net.connect();
  for (const x of [0, 1]) {
    world.set(entity, Pose, { x, pair: [x, -x] });
    world.step();
    net.encode((_, bytes) => replica.apply(bytes));
  }
  const x = Math.fround(0.3);
  for (const it of [past, replica])
    expect(it.at(1.3).get(entity, Pose)).toEqual({ x, y: 0, pair: [x, -x] });
  const Grid = spatialIndex("Grid", { position: Pose, cellSize: 1 });
  expect(past.at(1.3).spatial(Grid).count(x, 0, 0)).toBe(1);
});
