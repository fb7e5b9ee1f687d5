import {
  ChildOf,
  component,
  explain,
  math,
  optional,
  sortBy,
  system,
  t,
  template,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position, refusal } from "../support/fixtures.js";
import { expectSameAsV8, fromSource } from "./kernel/harness.js";
import { freshWorld } from "./kernel/scene.js";

const data = JSON.parse(`{
  "grid": [[1, 2, 3], [4, 5, 6]], "ragged": [[], [1.5], [2, 3]], "same": [7, 7], "none": [],
  "mixed": [1, null, true, "text", { "n": 2 }, [3]], "__proto__": { "n": 4 }, "a b": { "": 5 },
  "levels": [{ "waves": [{ "count": 3 }, { "count": 4, "boss": true }] }, { "waves": [{ "count": 9 }] }]
}`);
const uses = {
  data,
  bytes: [Buffer.from([9, 1, 2, 3]).subarray(1)],
  name: "orc",
  math,
  sin: math.sin,
};

test.each([
  "data.grid[b.u8 & 1][b.u16 % 3] + data.same[b.u8 & 1]",
  "data.ragged[b.u8 % 3].length + (data.ragged[b.u8 % 4]?.[b.i8 & 1] ?? -1)",
  "(data.grid[1][b.f64] ?? 0.5) + (data.none[b.u8] ?? 1) + (bytes[0][b.i8] ?? 0)",
  'data.mixed[b.u8 % 7] === "text" ? 1 : data.mixed[b.u8 % 7] ? 2 : 3',
  'data["a b"][""] + (data.missing ?? 1) + (name === "orc" ? 1 : 0)',
  "(({ count, boss = false }) => (boss ? -count : count))(data.levels[b.u8 & 1].waves[b.u8 & 1 ? 0 : b.u16 & 1])",
])("plain data reads as in JavaScript: %s", (expression) => {
  const kernel = fromSource(`(a, b, c, { data, bytes, name }) => { a.f64 = ${expression}; }`);
  const run = expectSameAsV8(kernel, { uses });
  expect([run.faulted, run.explanation.vectorized]).toEqual([false, true]);
});

describe("`math` gives a kernel's bits", () => {
  const names = Object.keys(math).filter((name) => typeof math[name] === "function");
  const calls = names.map((name) => `math.${name}(b.f64 * scale, b.f32)`);
  test.each([
    ...calls,
    "math.hypot(b.f64, 3, b.i8) + math.hypot() + math.PI",
    "sin(b.f32) + (b.f64 * scale) % b.f32",
    "math.pow(b.f64, 2) + math.pow(b.f32, 0.5)",
  ])("%s", (call) => {
    const kernel = fromSource(`(a, b, c, { math, sin }) => {
        const scale = b.bool ? 1 : (b.i16 + 0.37) / (b.u8 + 1);
        a.f64 = ${call};
      }`);
    expectSameAsV8(kernel, { uses, rows: [3000, 5] });
  });

  test("and has all of `Math` but `random`", () => {
    const missing = Object.getOwnPropertyNames(Math).filter((name) => !(name in math));
    expect(missing.filter((name) => name !== "f16round")).toEqual(["random"]);
    expect([math.sin(), math.exp("0"), math.hypot(-2)]).toEqual([NaN, 1, 2]);
  });
});

test("a body has a frozen copy of its data, as it was when the system was added", () => {
  const [world, given, seen] = [freshWorld(), { list: [{ n: 1 }], bytes: Buffer.of(1) }, []];
  const run = ({ given }) =>
    seen.push(given.list[0].n, given.bytes[0], Object.isFrozen(given.list[0]));
  world.addSystems(system({ name: "a", uses: { given }, run }));
  given.list[0].n = given.bytes[0] = 2;
  world.step();
  expect(seen).toEqual([1, 1, true]);
});

test("what is no plain data is refused with its path, and what is too large quickly", () => {
  const using = (value) => () => system({ name: "a", uses: { value }, run() {} });
  const cyclic = { list: [] };
  cyclic.list.push(cyclic);
  let doubled = [1];
  for (let depth = 0; depth < 50; depth++) doubled = [doubled, doubled];
  for (const [value, message] of [
    [{ guns: [{ fire() {} }] }, /uses\.value\.guns\[0\]\.fire .* but got a function/],
    [[Position], /uses\.value\[0\] .* the component Position/],
    [new Map(), /a Map/],
    [Math, /math/],
    [cyclic, /a cycle/],
    [doubled, /more than 16777216 values/],
  ])
    refusal(using(value), "INVALID_DEFINITION", message);
});

test("a kernel is refused only the part of its data that it cannot read", () => {
  const items = Array.from({ length: 1000 }, (_, at) => ({ name: `item ${at}`, price: at }));
  const world = freshWorld();
  const entity = world.spawn(Health({ now: 700 }));
  const running = (kernel) => () =>
    world.runSystem(system({ name: "a", query: [write(Health)], uses: { items }, kernel }));
  running((h, { items }) => {
    h.now += items[h.now].price;
  })();
  expect(world.get(entity, Health.now)).toBe(1400);
  refusal(
    running((h, { items }) => {
      h.hurt = items[h.now].name === "";
    }),
    "KERNEL_COMPILE",
    /256 different texts/,
  );
  refusal(
    running((h, { items }) => {
      h.now = items[h.now].price;
    }),
    "KERNEL_FAULT",
    /index/,
  );
});

describe.each(["kernel", "each"])("a template in %s", (kind) => {
  test("spawns children, alone or from a list", () => {
    const world = freshWorld();
    const parents = [0, 1].map((now) => world.spawn(Health({ now })));
    const uses = { kinds: { all: [template(Position), template(Position, Frozen)] } };
    const body = (h, { kinds, entity }) => {
      kinds.all[h.now].spawn({ Position: { x: h.now + 5 } }, { parent: entity });
      kinds.all[0].spawn(undefined, { parent: null });
    };
    world.runSystem(system({ name: "a", query: [Health], uses, [kind]: body }));
    const children = parents.map((it) => world.sources(it, ChildOf)[0]);
    expect(children.map((it) => [world.get(it, Position.x), world.has(it, Frozen)])).toEqual([
      [5, false],
      [6, true],
    ]);
    world.despawnMany(parents);
    expect(world.query(Position).count).toBe(2);
  });

  test("refuses a dead parent and an unknown option", () => {
    const world = freshWorld();
    const [dead] = [world.spawn(), world.spawn(Health)];
    world.despawn(dead);
    const uses = { Child: template(Position), dead };
    const running = (body) => () =>
      world.runSystem(system({ name: "a", query: [Health], uses, [kind]: body }));
    const [late, early] =
      kind === "kernel" ? ["KERNEL_FAULT", "KERNEL_COMPILE"] : ["SYSTEM_FAILED", "SYSTEM_FAILED"];
    refusal(
      running((_, { Child, dead }) => Child.spawn({}, { parent: dead })),
      late,
      /alive/,
    );
    refusal(
      running((_, { Child, dead }) => Child.spawn({}, { mother: dead })),
      early,
      /no option .mother/,
    );
    expect(world.query(Position).count).toBe(0);
  });
});

test("`explain` tells what is copied for a kernel, and why", () => {
  const Slow = component("Slow", { factor: t.f32() }, { storage: "sparse" });
  const copies = (...terms) =>
    explain(
      freshWorld(),
      system({ name: "a", query: [write(Position), ...terms], kernel: (p) => void p.x++ }),
    ).copies;
  expect(copies(Frozen)).toBeUndefined();
  expect(copies(optional(Slow))).toMatch(/only Slow is copied/);
  expect(copies(Slow)).toMatch(/its rows are copied: they must have Slow/);
  expect(copies(sortBy(Position.y))).toMatch(/its rows are copied: sortBy/);
});

test.each([
  "b.u8 / 2 - 2",
  "b.bool",
  "b.bool ? null : undefined",
  "b.bool ? 0 / 0 : b.i8 / 0",
  "b.bool ? 1e21 : 1e-7",
  "b.bool ? -0 : 1e20",
])("an object is indexed as in JavaScript by %s", (index) => {
  const keys = [0, 0.5, -1.5, true, false, null, undefined, NaN, Infinity, -Infinity, 1e21, 1e-7];
  const strangers = ["1.0", "-0", "1e20", "inf", "nan", "+1"];
  const table = Object.fromEntries([...keys, 1e20, ...strangers].map((key, at) => [key, at]));
  const kernel = fromSource(`(a, b, c, { table }) => { a.f64 = table[${index}] ?? -1; }`);
  expect(expectSameAsV8(kernel, { uses: { table } }).faulted).toBe(false);
});
