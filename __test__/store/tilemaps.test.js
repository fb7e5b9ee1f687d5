import {
  describe as describeDefinition,
  diff,
  history,
  record,
  system,
  t,
  tilemap,
  World,
  write,
} from "colonnade";
import { editor } from "colonnade/editor";
import { expect, test } from "vitest";
import { Position, refusal } from "../support/fixtures.js";
import { freshWorld } from "../systems/kernel/scene.js";

const Walls = tilemap("Walls", t.u8().default(2), { width: 4, height: 3, outside: 9 });

test("cells start from the default, and coordinates are floored", () => {
  const walls = freshWorld().tilemap(Walls);
  walls.set(3.9, 1.2, 7);
  expect([...walls.data]).toEqual([2, 2, 2, 2, 2, 2, 2, 7, 2, 2, 2, 2]);
  const places = [
    [3, 1.99],
    [-0, 0],
    [-0.1, 0],
    [4, 0],
    [0, 3],
    [NaN, 0],
    [0, Infinity],
    [2 ** 32, 0],
  ];
  expect(places.map(([x, y]) => walls.get(x, y))).toEqual([7, 2, 9, 9, 9, 9, 9, 9]);
  expect(describeDefinition(Walls)).toMatchObject({
    kind: "tilemap",
    fields: [{ width: 4, height: 3, default: 2 }],
  });
});

test("misuses name their cause, and change nothing", () => {
  const world = freshWorld();
  const walls = world.tilemap(Walls);
  refusal(() => walls.set(4, 0, 1), "INVALID_ARGUMENT", /no cell at \(4, 0\)/);
  refusal(() => walls.set(0, 0, 256), "INVALID_VALUE", /a cell of Walls/);
  refusal(() => walls.get(1), "INVALID_ARGUMENT", /two numbers/);
  refusal(() => world.tilemap(Position), "INVALID_ARGUMENT", /expected a tilemap/);
  refusal(() => world.query(write(Walls)), "INVALID_QUERY");
  const options = { width: 2, height: 2 };
  refusal(() => tilemap("a", t.bool(), options), "INVALID_DEFINITION", /numbers/);
  refusal(() => tilemap("a", t.u8(), { width: 2 }), "INVALID_DEFINITION", /height/);
  refusal(() => tilemap("a", t.u8(), { ...options, outside: -1 }), "INVALID_VALUE", /outside/);
  refusal(
    () => tilemap("a", t.u8(), { width: 9000, height: 9000 }),
    "INVALID_DEFINITION",
    /at most/,
  );
  const running = (options) => () => world.runSystem(system({ name: "a", ...options }));
  refusal(
    running({ uses: { Walls }, run: ({ Walls }) => Walls.set(0, 0, 1) }),
    "SYSTEM_FAILED",
    /write\(Walls\)/,
  );
  const kernel = (_, { walls }) => walls.set(0, 0, 1);
  refusal(
    running({ query: [Position], uses: { walls: write(Walls) }, kernel }),
    "KERNEL_COMPILE",
    /write\(Walls\)/,
  );
  refusal(
    running({ strict: true, run: () => world.tilemap(Walls) }),
    "SYSTEM_FAILED",
    /declare write\(Walls\)/,
  );
  const recording = record(world);
  refusal(() => walls.set(0, 0, 1), "UNRECORDED_WRITE");
  recording.stop();
  expect(new Set(walls.data)).toEqual(new Set([2]));
  world.dispose();
  refusal(() => walls.get(0, 0), "WORLD_DISPOSED");
});

test("a kept `data` is the world's state through a rollback, a restore, compact and clear", () => {
  const world = freshWorld();
  const untouched = world.hash();
  const { data } = world.tilemap(Walls);
  expect(world.hash()).toBe(untouched);
  const past = history(world, { ticks: 5 });
  const saved = world.snapshot();
  for (let tick = 0; tick < 3; tick++) {
    data[tick] = 10 + tick;
    world.step();
  }
  past.rollback(2);
  expect([...data.subarray(0, 3)]).toEqual([10, 11, 2]);
  world.restore(saved);
  world.compact();
  data[5] = 1;
  expect([data[0], world.tilemap(Walls).get(1, 1), world.hash() === untouched]).toEqual([
    2,
    1,
    false,
  ]);
  expect(diff(saved, world.snapshot())).toMatchObject({ component: "Walls" });
  world.clear();
  expect(data[5]).toBe(2);
});

test("an editor's undo leaves a tilemap alone", () => {
  const world = freshWorld().use(editor());
  const walls = world.tilemap(Walls);
  world.editor.transact((it) => it.spawn(Position));
  walls.set(0, 0, 5);
  world.editor.undo();
  expect([walls.get(0, 0), world.entityCount]).toEqual([5, 0]);
});

test("a saved map opens in another size or type, unless that would lose a cell", () => {
  const old = freshWorld();
  old.tilemap(Walls).set(2, 1, 200);
  const opened = (type, width, height, more) => {
    const [world, Next] = [
      freshWorld(),
      tilemap("Walls", type.default(2), { width, height, ...more }),
    ];
    world.register(Next);
    world.restore(old.snapshot());
    return [...world.tilemap(Next).data];
  };
  expect(opened(t.f32(), 3, 2)).toEqual([2, 2, 2, 2, 2, 200]);
  expect(opened(t.u8(), 5, 4).indexOf(200)).toBe(7);
  refusal(() => opened(t.u8(), 2, 3), "SNAPSHOT_MISMATCH", /a cell at \(2, 1\), beyond 2 × 3/);
  refusal(() => opened(t.i8(), 4, 3), "SNAPSHOT_MISMATCH", /would not survive/);
  const migrate = ({ data }) => ({ data: [data[6] / 2] });
  expect(opened(t.i8(), 1, 1, { version: 1, migrate })).toEqual([100]);
});

test("a map of 4,096 × 4,096 is read by kernels, and costs a history only what changes", () => {
  const Vast = tilemap("Vast", t.u16(), { width: 4096, height: 4096 });
  const world = new World({ maxBytes: 1 << 20 });
  const entity = world.spawn(Position({ x: 4095.5, y: 4095 }));
  const kernel = (p, { Vast }) => {
    p.y = Vast.get(p.x, Vast.height - 1);
  };
  world.addSystems(system({ name: "read", query: [write(Position)], uses: { Vast }, kernel }));
  const past = history(world, { ticks: 20 });
  const before = process.memoryUsage.rss();
  for (let tick = 1; tick <= 20; tick++) {
    world.tilemap(Vast).set(4095, 4095, tick);
    world.step();
  }
  expect(process.memoryUsage.rss() - before).toBeLessThan(4 * 2 * 4096 ** 2);
  past.rollback(7);
  expect([world.get(entity, Position.y), world.tilemap(Vast).get(4095, 4095)]).toEqual([7, 7]);
  const other = freshWorld();
  other.register(Vast, Position);
  other.restore(world.snapshot());
  expect(other.tilemap(Vast).data.at(-1)).toBe(7);
  world.dispose();
});
