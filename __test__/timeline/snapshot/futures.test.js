// Equal snapshots have equal futures.
import {
  added,
  component,
  diff,
  event,
  history,
  objectComponent,
  reader,
  record,
  replay,
  system,
  t,
  World,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Health, Position, refusal } from "../../support/fixtures.js";

const Bag = objectComponent("Bag", () => ({ gold: 1 }), {
  save: (it) => ({ ...it }),
  load: (it) => it,
});
const Ping = event("Ping", { size: t.u8() });

/** Holds a game to its own future: in a copy made at each tick, after each rollback, and in a replay. */
function expectOneFuture(open, ticks = 8) {
  const world = open();
  const [past, recording, snapshots] = [history(world, { ticks }), record(world), []];
  while (world.tick < ticks) {
    snapshots.push(world.snapshot());
    world.step();
  }
  const [end, replayed] = [world.snapshot(), open()];
  replay(replayed, recording.stop());
  expect(diff(replayed.snapshot(), end)).toBe(null);
  const withHistory = world.snapshot({ history: true });
  const finish = (it) => {
    while (it.tick < ticks) it.step();
    expect(diff(it.snapshot(), end)).toBe(null);
  };
  snapshots.forEach((bytes, tick) => {
    const [copy, moved] = [open(), open()];
    copy.restore(bytes);
    expect(diff(copy.snapshot(), bytes)).toBe(null);
    finish(copy);
    past.rollback(tick);
    finish(world);
    const itsPast = history(moved, { ticks });
    moved.restore(withHistory);
    itsPast.rollback(tick);
    finish(moved);
  });
  world.restore(snapshots[3]);
  finish(world);
  return world;
}

function opening(...systems) {
  return () => {
    const world = new World();
    world.register(Health, Position, Bag, Ping);
    world.addSystems(...systems);
    return world;
  };
}

describe("commands that the world gives itself", () => {
  const recruit = system({
    name: "recruit",
    run({ world, tick }) {
      world.commands.spawnIn("camp", Health({ now: tick }), Bag.of({ gold: tick }));
      const first = world.query(Health).first;
      if (tick % 3 === 2) world.commands.despawn(first);
    },
  });
  const earn = system({ name: "earn", query: [Bag], each: (bag) => bag.gold++ });

  test("are in snapshots and in the history, those of observers too", () => {
    const world = expectOneFuture(() => {
      const world = opening(recruit, earn)();
      world.on("add", Health, (entity) => world.commands.add(entity, Position({ x: 1 })));
      return world;
    });
    expect([world.query(Health).count, world.query(Position).count]).toEqual([5, 4]);
    expect(world.commands.pending).toBe(2);
  });

  test("tell two snapshots apart", () => {
    const [a, b] = [0, 1].map((now) => {
      const world = opening(
        system({ name: "s", run: (it) => it.world.commands.spawn(Health({ now })) }),
      )();
      world.step();
      return world.snapshot();
    });
    expect(diff(a, b).kind).toBe("commands");
  });

  test("keep their tickets, and come before the input that waits", () => {
    let ticket;
    const world = opening(
      system({
        name: "s",
        run({ world }) {
          ticket ??= world.commands.spawn(Health);
        },
      }),
    )();
    const past = history(world, { ticks: 3 });
    world.step();
    const input = world.commands.spawn(Position);
    world.restore(world.snapshot());
    past.rollback(1);
    expect([world.commands.pending, world.commands.skipped]).toEqual([2, 0]);
    world.step();
    expect(world.components(ticket.entity)).toEqual([Health]);
    expect(input.entity).toBe(ticket.entity + 1);
  });

  test("those of a frame outlive a rollback, which does not run it again", () => {
    const poll = system({
      name: "poll",
      phase: "preUpdate",
      run: ({ world, tick }) => tick === 3 && world.commands.spawn(Health),
    });
    const [world, copy] = [opening(poll)(), opening(poll)()];
    const past = history(world, { ticks: 5 });
    while (world.tick < 3) world.step();
    copy.restore(world.snapshot());
    past.rollback(1);
    for (const it of [world, copy]) it.step();
    expect([world.entityCount, copy.entityCount]).toEqual([1, 1]);
  });

  test("a callback is rolled back to, and refused by a snapshot", () => {
    const later = system({
      name: "later",
      run: ({ world, tick }) => tick === 0 && world.commands.defer(() => world.commands.spawn()),
    });
    const world = opening(later)();
    const past = history(world, { ticks: 5 });
    world.step();
    refusal(() => world.snapshot(), "NOT_SAVABLE", /commands\.flush/);
    world.step();
    past.rollback(1);
    world.step();
    expect(world.entityCount).toBe(1);
    world.restore(world.snapshot({ history: true }));
    refusal(() => past.rollback(1), "NOT_SAVABLE", /tick 1/);
    past.rollback(0);
  });

  test("follow rename and drop, and are refused where they would need migrate", () => {
    const Old = component("Hp", { percent: t.u8() });
    const old = new World();
    old.addSystems(
      system({
        name: "s",
        run: ({ world }) => world.commands.spawn(Old({ percent: 5 }), Position),
      }),
    );
    old.step();
    const restored = (definition, options) => {
      const world = new World();
      world.register(definition, Position);
      world.restore(old.snapshot(), options);
      world.step();
      return world;
    };
    const renamed = restored(Health, { rename: { Hp: "Health", "Hp.percent": "now" } });
    expect(renamed.get(renamed.query(Position).first, Health.now)).toBe(5);
    expect(restored(Health, { drop: ["Hp"] }).query(Position).count).toBe(1);
    refusal(() => restored(Health), "SNAPSHOT_MISMATCH", /names Hp/);
    refusal(() => restored(component("Hp", ["now"])), "SNAPSHOT_MISMATCH", /percent/);
    const Newer = component("Hp", ["percent"], { version: 1, migrate: (it) => it });
    refusal(() => restored(Newer), "SNAPSHOT_MISMATCH", /version 0.*colonnade:commands/);
    expect(restored(Newer, { drop: ["colonnade:commands"] }).entityCount).toBe(0);
  });
});

test("a system that another runs without its being added keeps its place among changes and events", () => {
  const guest = system({
    name: "guest",
    query: [added(Health)],
    uses: { pings: reader(Ping) },
    run({ world, query, pings }) {
      query.each(() => world.spawn(Position));
      pings.each(({ size }) => world.spawn(Position({ x: size })));
    },
  });
  const host = system({
    name: "host",
    run({ world, tick }) {
      world.spawn(Health);
      world.emit(Ping, { size: tick });
      if (tick % 3 === 1) world.runSystem(guest);
    },
  });
  expect(expectOneFuture(opening(host)).query(Position).count).toBe(8 + 6);
});

test("the handles after a peak are the same in every copy, and none is given out twice", () => {
  const seen = new Set();
  const waves = system({
    name: "waves",
    run({ world, tick, random }) {
      if (tick % 4 === 0) world.spawnMany(9000, Position);
      if (tick % 4 === 2)
        world.despawnMany([...world.query(Position)].filter(() => random() < 0.99).reverse());
      if (tick === 7) world.despawnMany(world.query(Position));
      world.spawn(Health);
    },
  });
  expectOneFuture(opening(waves), 9);
  const world = opening(waves)();
  world.on("add", Position, (entity) => expect(seen.size).toBeLessThan(seen.add(entity).size));
  while (world.tick < 13) world.step();
  expect(seen.size).toBe(36_000);
});
