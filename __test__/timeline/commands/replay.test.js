import { gzipSync } from "node:zlib";
import {
  component,
  connectCommands,
  diff,
  event,
  objectComponent,
  record,
  replay,
  singleton,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { expect, test, vi } from "vitest";
import { Frozen, Health, Position, refusal, Velocity } from "../../support/fixtures.js";

const Score = singleton("Score", ["points"]);

function opened(...systems) {
  const world = new World();
  world.register(Position, Velocity, Health, Score);
  world.addSystems(...systems);
  return world;
}
const scoring = (points, options) =>
  system({
    name: "score",
    ...options,
    run(ctx) {
      ctx.world.singleton(Score).points += points(ctx);
    },
  });

function logOf(world, ticks, options) {
  const recording = record(world, options);
  while (world.tick < ticks) world.step();
  return recording.stop();
}

test("a replay names the first tick that differs, and leaves the world there", () => {
  const log = logOf(opened(scoring(() => 1)), 20);
  const changed = opened(scoring(({ tick }) => (tick === 12 ? 2 : 1)));
  refusal(() => replay(changed, log), "REPLAY_DIVERGED", /at tick 13:/);
  const good = opened(scoring(() => 1));
  const ticks = [];
  expect(replay(good, log, { until: 13, onTick: (tick) => ticks.push(tick) })).toEqual({
    ticks: 13,
    errors: [],
  });
  expect(ticks).toEqual(Array.from({ length: 13 }, (_, at) => at + 1));
  expect(diff(good.snapshot(), changed.snapshot())).toMatchObject({
    component: "Score",
    a: 13,
    b: 14,
  });

  const sparse = logOf(opened(scoring(() => 1)), 14, { hashEvery: 5 });
  refusal(() => replay(changed, sparse), "REPLAY_DIVERGED", /tick 14 or one before it: tick 10/);
});

test("startup, frames, the host's random numbers and commands of workers and systems are all replayed", () => {
  const systems = [
    scoring(({ dt, world }) => dt + world.random(), { phase: "update" }),
    system({ name: "set up", phase: "startup", run: ({ world }) => void world.spawn(Health) }),
    system({
      name: "give",
      run: ({ world }) => void world.commands.spawn(Velocity({ x: world.random() })),
    }),
  ];
  const world = opened(...systems);
  const [recording, connection] = [record(world), connectCommands(world.commands.port())];
  world.commands.spawn(Position({ x: world.random() }));
  world.commands.flush();
  for (const dt of [0, 0.01, 0.05, 0.002, 0.02]) {
    connection.spawn(Position({ y: world.random() }));
    world.update(dt);
  }
  const log = recording.stop();
  expect(recording.stop()).toBe(log);
  const other = opened(...systems);
  replay(other, Buffer.concat([Buffer.alloc(1), log]).subarray(1));
  expect([diff(other.snapshot(), world.snapshot()), other.commands.pending]).toEqual([null, 1]);
});

test("an error that the recorded run went on from is reported, and a new one is thrown", () => {
  const failingAt = (bad) => scoring(({ tick }) => (tick === bad ? undefined.points : 0));
  const world = opened(failingAt(1));
  const recording = record(world);
  world.step();
  refusal(() => world.step(), "SYSTEM_FAILED");
  world.step();
  const log = recording.stop();
  const { ticks, errors } = replay(opened(failingAt(1)), log);
  expect([ticks, errors.map(({ tick, error }) => [tick, error.code])]).toEqual([
    3,
    [[2, "SYSTEM_FAILED"]],
  ]);
  refusal(() => replay(opened(failingAt(2)), log), "SYSTEM_FAILED");
});

test("a step whose startup failed is replayed as it was", () => {
  const systems = [
    scoring(() => 1),
    system({ name: "set up", phase: "startup", run: () => undefined.points }),
  ];
  const world = opened(...systems);
  const recording = record(world);
  refusal(() => world.step(), "SYSTEM_FAILED");
  world.step();
  const other = opened(...systems);
  replay(other, recording.stop());
  expect([other.tick, other.get(Score.points)]).toEqual([2, 2]);
});

test("every direct write is refused while recording, and changes nothing", () => {
  const List = component("List", { items: t.array(t.u8(), 2) });
  const Bag = objectComponent("Bag", () => ({}), { save: () => 0, load: () => ({}) });
  const world = opened(scoring(() => 0));
  const entity = world.spawn(Position, List, Bag);
  const [cursor, list] = [world.cursor(write(Position)), world.accessor(entity, write(List))];
  const kernel = system({
    name: "k",
    query: [write(Position)],
    kernel(p) {
      p.x = 1;
    },
  });
  world.spawn(Frozen);
  cursor.at(entity).x = 0;
  const recording = record(world);
  refusal(() => cursor.at(entity).x++, "UNRECORDED_WRITE");
  const writes = [
    () => world.spawn(Frozen),
    () => world.spawnMany(2),
    () => world.despawn(entity),
    () => world.add(entity, Frozen),
    () => world.removeMany([entity], Position),
    () => world.disable(entity),
    () => world.set(entity, Position.x, 1),
    () => world.replace(entity, Position),
    () => world.set(entity, Bag, {}),
    () => world.take(entity, Bag),
    () => world.markChanged(entity, Bag),
    () => world.scatter([entity], Position.x, [1]),
    () => world.emit(event("Ping")),
    () => world.instantiate(entity),
    () => world.space("cave").spawn(),
    () => world.clear(),
    () => world.runSystem(kernel),
    () => world.query(write(Position)).each(() => {}),
    () => world.query(write(Position)).chunks(() => {}),
    () =>
      world
        .query(write(Position))
        .sortBy(Position.x)
        .each(() => {}),
    () => world.query(Position).each(() => world.spawn()),
    () => list.items.push(1),
    () => cursor.at(entity).x++,
    () => world.singleton(Score).points++,
  ];
  for (const direct of writes) {
    world.commands.spawn(Frozen);
    world.step();
    const hash = world.hash();
    refusal(direct, "UNRECORDED_WRITE", /commands/);
    expect(world.hash()).toBe(hash);
  }
  world.commands.defer(writes[0]);
  expect(refusal(() => world.step(), "COMMAND_FAILED").cause.code).toBe("UNRECORDED_WRITE");
  refusal(() => world.restore(world.snapshot()), "NOT_ALLOWED_NOW", /recorded/);
  refusal(() => record(world), "NOT_ALLOWED_NOW");

  const Socket = objectComponent("Socket", () => ({}), { transient: true });
  world.add(entity, tag("Seen", { transient: true }));
  world.commands.add(entity, Socket.of(new WeakMap()));
  world.step();
  expect(world.has(entity, Socket)).toBe(true);
  const log = recording.stop();
  world.spawn();
  expect(replay(world, log).ticks).toBe(writes.length + 2);
});

test("a log ends by itself at maxBytes", () => {
  const world = opened(scoring(() => 1));
  const recording = record(world, { maxBytes: 1000 });
  for (let tick = 0; tick < 200; tick++) world.step();
  world.spawn();
  const log = recording.stop();
  expect([recording.isFull, log.length < 1100]).toEqual([true, true]);
  expect(replay(opened(scoring(() => 1)), log).ticks).toBeGreaterThan(50);
});

test("a world that cannot play a log is told why, and stays as it was", () => {
  const world = new World();
  const recording = record(world);
  world.step();
  world.commands.spawn(Frozen);
  world.step();
  const log = recording.stop();
  for (const [other, code, message] of [
    [new World(), "INVALID_ARGUMENT", /"Frozen".*register it/],
    [new World({ tickRate: 30 }), "SNAPSHOT_MISMATCH", /tickRate of 60/],
  ]) {
    const entity = other.spawn();
    refusal(() => replay(other, log), code, message);
    expect([other.isAlive(entity), other.tick]).toEqual([true, 0]);
  }
});

test("refused commands are left out of a log, and what observers do at a flush is in it", () => {
  const Link = objectComponent("Link", () => undefined.oops, { transient: true });
  const Bag = objectComponent("Bag", (it) => it, { save: () => 0, load: () => ({}) });
  const [world, other] = [opened(), opened()];
  for (const it of [world, other]) it.on("change", Position, () => it.singleton(Score).points++);
  const entity = world.spawn(Position);
  const recording = record(world);
  refusal(() => world.commands.spawn(Bag(new WeakMap())), "NOT_SAVABLE", /Bag/);
  world.commands.spawn(Link);
  world.commands.defer(() => {
    world.commands.set(entity, Position.x, 1);
    world.flush();
    world.commands.set(entity, Position.x, 0);
  });
  refusal(() => world.step(), "COMMAND_FAILED", /oops/);
  replay(other, recording.stop());
  expect([other.get(Score.points), other.entityCount]).toEqual([2, 1]);
});

test("a log can be tried on changed definitions, without its hashes", () => {
  const world = opened(scoring(() => 1));
  world.spawn(tag("Beta"));
  const log = logOf(world, 3);
  const next = opened(scoring(() => 2));
  refusal(() => replay(next, log, { drop: ["Beta"] }), "REPLAY_DIVERGED", /verify: false/);
  replay(next, log, { drop: ["Beta"], verify: false });
  expect(next.get(Score.points)).toBe(6);
});

test("a command's object is saved once, as it is at its turn", () => {
  const save = vi.fn(({ coins }) => coins);
  const Bag = objectComponent("Bag", () => ({}), { save, load: (coins) => ({ coins }) });
  const Socket = objectComponent("Socket", () => ({}));
  const [world, other, bag] = [opened(), opened(), { coins: 1 }];
  const recording = record(world);
  refusal(() => world.commands.spawn(Socket.of({})), "NOT_SAVABLE", /Socket/);
  const ticket = world.commands.spawn(Bag.of(bag));
  bag.coins = 2;
  world.commands.flush();
  expect(save).toHaveBeenCalledOnce();
  other.register(Bag);
  replay(other, recording.stop());
  expect(other.get(ticket.entity, Bag)).toEqual({ coins: 2 });
});

test("a log, a snapshot and a packed file are told apart", () => {
  const world = opened();
  const [snapshot, log] = [world.snapshot(), record(world).stop()];
  refusal(() => replay(world, snapshot), "DAMAGED_DATA", /but a snapshot: .*world.restore/);
  refusal(() => world.restore(log.buffer), "DAMAGED_DATA", /but a command log: .*replay/);
  refusal(() => replay(world, gzipSync(log)), "DAMAGED_DATA", /gzip/);
  refusal(() => diff(snapshot, gzipSync(snapshot)), "DAMAGED_DATA", /gzip/);
});
