import {
  accumulate,
  changed,
  component,
  history,
  singleton,
  spatialIndex,
  system,
  t,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../support/fixtures.js";
import { freshWorld } from "./kernel/scene.js";

const Blow = component("Blow", { victim: t.ref(), amount: t.f64() });
const Total = singleton("Total", { sum: t.f64() });

describe.each(["kernel", "each"])("in %s", (kind) => {
  const striking = (into, name = "strike") =>
    system({
      name,
      query: [Blow],
      uses: { into },
      [kind]: (blow, { into }) => into(blow.victim, blow.amount),
    });

  function folded(type, fold, start, amounts, storage = "table") {
    const Cell = component("Cell", { value: t[type]() }, { storage });
    const world = freshWorld();
    const victim = world.spawn(Cell({ value: start }));
    for (const amount of amounts) world.spawn(Blow({ victim, amount }));
    world.runSystem(striking(accumulate(Cell.value, fold)));
    return world.get(victim, Cell.value);
  }

  test.each([
    ["f64", "sum", 1e16, [1, 1, -1e16, 1], 1],
    ["f32", undefined, 2 ** 24, [1, 1], 2 ** 24],
    ["u8", "sum", 250, [10, -5], 250],
    ["i16", "sum", 0, [-1e9], -32768],
    ["u32", "sum", 5, [Infinity, NaN], 2 ** 32 - 1],
    ["i32", "sum", 5, [-0.5, -0.5], 3],
    ["f64", "min", 3, [5, 0, -0, 1], -0],
    ["f32", "max", 3, [5, NaN, 9], NaN],
    ["i8", "max", -3, [-7, 500], 127],
  ])("a %s field under %s goes from %d, by %j, to %d", (type, fold, start, amounts, end) => {
    expect(folded(type, fold, start, amounts)).toBe(end);
    expect(folded(type, fold, start, amounts, "sparse")).toBe(end);
  });

  test("null, the dead and those without the component are passed over", () => {
    const world = freshWorld();
    const [dead, bare, disabled] = [
      world.spawn(Health),
      world.spawn(Position),
      world.spawn(Health),
    ];
    for (const victim of [null, dead, bare, disabled]) world.spawn(Blow({ victim, amount: 1 }));
    world.despawn(dead);
    world.disable(disabled);
    const heir = world.spawn(Health);
    world.runSystem(striking(accumulate(Health.now)));
    expect([heir, disabled].map((it) => world.get(it, Health.now))).toEqual([100, 101]);
  });

  test("the system sees the old values, and its structural changes come after the fold", () => {
    const world = freshWorld();
    const [first, second] = [world.spawn(Health), world.spawn(Health)];
    const last = [];
    world.on("remove", Health, (entity) => last.push(world.get(entity, Health.now)));
    world.runSystem(
      system({
        name: "all",
        query: [Health],
        uses: { first, second, Health, hurt: accumulate(Health.now), total: accumulate(Total.sum) },
        [kind](health, { first, second, Health, hurt, total }) {
          Health.remove(first);
          hurt(first, -1);
          hurt(second, -10);
          total(health.now);
        },
      }),
    );
    expect([last, world.get(second, Health.now), world.get(Total.sum)]).toEqual([[98], 80, 200]);
  });

  test("readers, observers, indexes, the next kernel and a history see the change", () => {
    const world = freshWorld();
    const Places = spatialIndex("Places", { position: Position, cellSize: 4 });
    const [victim, other] = [world.spawn(Position, Health), world.spawn(Position({ y: 50 }))];
    world.spawn(Blow({ victim, amount: 30 }));
    const copy = system({
      name: "copy",
      query: [Position, write(Health)],
      kernel: (p, h) => {
        h.now = p.x;
      },
    });
    world.addSystems(striking(accumulate(Position.x)), copy);
    const past = history(world, { ticks: 4 });
    expect(world.spatial(Places).nearest(30, 0, 1)).toBe(null);
    world.step();
    expect([world.spatial(Places).nearest(30, 0, 1), world.get(victim, Health.now)]).toEqual([
      victim,
      30,
    ]);
    const [reader, heard] = [world.reader(changed(Position)), []];
    reader.each(() => {});
    world.on("change", Position, (entity) => heard.push(entity));
    world.step();
    expect([[...reader], heard]).toEqual([[victim], [victim]]);
    past.rollback(1);
    expect([...world.gather([victim, other], Position.x)]).toEqual([30, 0]);
  });
});

test("`run` and `chunks` fold when they end, even by an error", () => {
  const world = freshWorld();
  world.spawn(Position);
  const uses = { total: accumulate(Total.sum) };
  let kept;
  const fail = ({ total }) => {
    kept = total;
    total(2);
    expect(world.get(Total.sum) % 2).toBe(1);
    throw new Error("a bug");
  };
  world.set(Total.sum, 1);
  for (const body of [
    { run: fail },
    { query: [Position], chunks: (_, __, context) => fail(context) },
  ])
    refusal(() => world.runSystem(system({ name: "a", uses, ...body })), "SYSTEM_FAILED", /a bug/);
  refusal(() => kept(1), "NOT_ALLOWED_NOW", /only while/);
  expect(world.get(Total.sum)).toBe(5);
});

test("misuses name their cause", () => {
  refusal(() => accumulate(Health), "INVALID_ARGUMENT", /expected a field/);
  refusal(() => accumulate(Health.hurt), "INVALID_ARGUMENT", /one number/);
  refusal(() => accumulate(Health.now, "mean"), "INVALID_ARGUMENT", /"sum", "min" or "max"/);
  const world = freshWorld();
  world.spawn(Frozen);
  const uses = { hurt: accumulate(Health.now), total: accumulate(Total.sum) };
  for (const [body, message] of [
    [({ hurt }) => hurt(1), /an entity and a number/],
    [({ total, entity }) => total(entity, 1), /only a number/],
  ]) {
    const running = (kind) => () =>
      world.runSystem(system({ name: "a", query: [Frozen], uses, [kind]: body }));
    refusal(running("kernel"), "KERNEL_COMPILE", message);
    refusal(running("each"), "SYSTEM_FAILED", message);
  }
});
