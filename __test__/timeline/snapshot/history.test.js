import {
  ANY,
  component,
  event,
  history,
  objectComponent,
  reader,
  relation,
  singleton,
  spatialIndex,
  system,
  t,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { runModule } from "../../support/child.js";
import { Frozen, Health, Position, refusal, Velocity } from "../../support/fixtures.js";

const Grid = spatialIndex("Grid", { position: Position, cellSize: 4 });
const move = system({
  name: "move",
  query: [write(Position), Velocity],
  kernel(p, v) {
    p.x += v.x;
  },
});

function running(ticks, options = { ticks: 4 }) {
  const world = new World();
  world.addSystems(move);
  const runner = world.spawn(Position, Velocity({ x: 10 }));
  const past = history(world, options);
  while (world.tick < ticks) world.step();
  return { world, past, runner };
}

test("it reaches back as many ticks as asked, and no further", () => {
  const { world, past, runner } = running(9);
  expect(past.oldest).toBe(5);
  expect([5, 6.25, 9].map((tick) => past.at(tick).get(runner, Position.x))).toEqual([50, 62.5, 90]);
  for (const tick of [4, 4.99, 9.01, -1, Infinity])
    refusal(() => past.at(tick), "TICK_OUT_OF_RANGE", /5 to 9/);
  for (const tick of [Number.NaN, "5", undefined]) refusal(() => past.at(tick), "INVALID_ARGUMENT");
  refusal(() => past.rollback(5.5), "INVALID_ARGUMENT", /whole/);
  const kept = past.at(5);
  world.step();
  refusal(() => kept.get(runner, Position), "TICK_OUT_OF_RANGE");
  refusal(() => history(world, {}), "INVALID_ARGUMENT", /ticks/);
});

test("a rollback forgets later ticks, and the past then shows the new ones", () => {
  const { world, past, runner } = running(6);
  const between = past.at(4.5);
  expect(between.spatial(Grid).nearest(45, 0, 0)).toBe(runner);
  let restores = 0;
  world.on("restore", () => restores++);
  past.rollback(4);
  expect([world.tick, world.get(runner, Position.x), past.oldest, restores]).toEqual([4, 40, 2, 1]);
  refusal(() => past.at(5), "TICK_OUT_OF_RANGE");
  world.set(runner, Velocity.x, -10);
  world.step();
  expect([between.get(runner, Position.x), between.spatial(Grid).nearest(35, 0, 0)]).toEqual([
    35,
    runner,
  ]);
});

test("between two ticks floats are interpolated as listed, and all else is as in the earlier", () => {
  const Pose = component("Pose", {
    angle: t.f64(),
    frame: t.f32(),
    ammo: t.u8(),
    foe: t.ref(),
    arms: t.tuple(t.f32(), 2),
  });
  const [Clock, Pull] = [
    singleton("Clock", ["time"]),
    relation("Pull", { fields: ["force"], exclusive: true }),
  ];
  const world = new World();
  const [doomed, still] = world.spawnMany(2, Position({ x: 1 }));
  const entity = world.spawn(Pose({ angle: 3, foe: doomed }), Health, Pull(still, { force: 2 }));
  const past = history(world, {
    ticks: 2,
    interpolate: [
      [Pose.angle, "angle"],
      [Pose.frame, "step"],
    ],
  });
  world.set(entity, Pose, { angle: -3, frame: 8, ammo: 8, foe: still, arms: [4, -4] });
  world.add(entity, Frozen, Pull(entity, { force: 4 }));
  world.remove(entity, Health);
  world.set(Clock.time, 1);
  world.despawn(doomed);
  const born = world.spawn(Position);
  world.step();

  const half = past.at(0.5);
  expect(half.get(entity, Pose)).toEqual({
    angle: expect.closeTo(Math.PI),
    frame: 0,
    ammo: 0,
    foe: doomed,
    arms: [2, -2],
  });
  expect([half.get(Clock.time), half.get(entity, Pull(ANY)), half.get(doomed, Position.x)]).toEqual(
    [0.5, { force: 2 }, 1],
  );
  expect([
    half.has(entity, Health),
    half.has(entity, Frozen),
    half.isAlive(doomed),
    half.isAlive(born),
  ]).toEqual([true, false, true, false]);
  expect(half.spatial(Grid).within(0, 0, 5).sort()).toEqual([doomed, still]);
  expect(half.tryGet(born, Position)).toBeUndefined();
  refusal(() => half.get(born, Position), "DEAD_ENTITY", /at tick 0.5/);
  refusal(() => half.get(still, Pose.ammo), "MISSING_COMPONENT", /had no Pose/);
  refusal(
    () => history(world, { ticks: 1, interpolate: [[Pose.ammo, "step"]] }),
    "INVALID_ARGUMENT",
    /floats/,
  );
});

test("a system can shoot at where a target was, at several moments in turn", () => {
  const { world, past, runner } = running(8);
  const hits = [];
  const shoot = () => {
    const [early, late] = [5.5, 7.75].map((tick) => past.at(tick).spatial(Grid));
    for (const x of [55, 77.5])
      hits.push(early.raycast(x, -3, 0, 1, 9), late.raycast(x, -3, 0, 1, 9));
    refusal(() => past.rollback(7), "NOT_ALLOWED_NOW");
  };
  world.addSystems(system({ name: "shoot", query: [Velocity], each: shoot }));
  world.step();
  const hit = { entity: runner, distance: 3 };
  expect(hits).toEqual([hit, null, null, hit]);
});

test("the past has objects of its own", () => {
  const Bag = objectComponent("Bag", () => ({ gold: 1 }), { save: (it) => it, load: (it) => it });
  const world = new World();
  const entity = world.spawn(Bag);
  const past = history(world, { ticks: 1 });
  world.get(entity, Bag).gold = 2;
  world.step();
  expect([0, 0.5, 1].map((tick) => past.at(tick).get(entity, Bag).gold)).toEqual([1, 1, 2]);
});

test("a snapshot has the history only if asked, and histories of one world are independent", () => {
  const { world, past, runner } = running(9);
  const next = running(2, { ticks: 8 });
  const short = history(next.world, { ticks: 1 });
  next.world.restore(world.snapshot({ history: past }));
  expect([next.past.oldest, short.oldest, next.past.at(5).get(runner, Position.x)]).toEqual([
    5, 8, 50,
  ]);
  short.dispose();
  refusal(() => short.at(9), "INVALID_ARGUMENT", /disposed/);
  next.world.step();
  expect(next.past.oldest).toBe(5);
  next.world.restore(world.snapshot());
  expect(next.past.oldest).toBe(9);
  world.dispose();
  refusal(() => past.at(9), "WORLD_DISPOSED");
});

test("keeping it makes no garbage", () => {
  const printed = runModule(
    `import { changed, component, history, system, World, write } from "colonnade";
    const Body = component("Body", ["x"]);
    const measure = (keeps) => {
      const world = new World();
      world.spawnMany(200, Body);
      world.addSystems(system({ name: "move", query: [write(Body)], kernel(body) { body.x += 1; } }));
      if (keeps) history(world, { ticks: 8 });
      const rounds = Array.from({ length: 12 }, () => {
        gc();
        const before = process.memoryUsage().heapUsed;
        for (let tick = 0; tick < 2000; tick++) world.step();
        return (process.memoryUsage().heapUsed - before) / 2000;
      });
      return Math.min(...rounds);
    };
    console.log(measure(true) - measure(false));`,
    ["--expose-gc"],
  );
  // The smallest object takes 16 bytes.
  expect(Number(printed)).toBeLessThan(8);
});

test("a rollback lets go of what waited for a system that has been removed", () => {
  const Ping = event("Ping");
  const deaf = system({ name: "deaf", uses: { pings: reader(Ping) }, run() {} });
  const { world, past } = running(0);
  world.addSystems(deaf);
  world.emit(Ping);
  world.step();
  world.removeSystems(deaf);
  world.step();
  past.rollback(1);
  expect(world.tick).toBe(1);
});
