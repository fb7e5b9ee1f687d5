import {
  component,
  describe,
  EcsError,
  isEcsError,
  t,
  tag,
  template,
  World,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { runModule } from "../support/child.js";
import { Frozen, Health, Position, refusal } from "../support/fixtures.js";

const ARRAYS = {
  f32: Float32Array,
  f64: Float64Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
};
const AWKWARD = [0.1, -0, -1, 255.9, 256, 2 ** 31, 2 ** 32 + 3, 2 ** 53, 1e-45, 1e300, Number.NaN];

test.each(Object.keys(ARRAYS))("every way to store a %s rounds as its typed array", (type) => {
  const world = new World();
  const Box = component("Box", { before: t.u8(), value: t[type](), after: t.u8() });
  const ways = [
    (entity, value) => world.add(entity, Box({ value })),
    (entity, value) => world.addMany([entity], Box({ value })),
    (entity, value) => world.set(entity, Box.value, value),
    (entity, value) => world.set(entity, Box, { value }),
    (entity, value) => world.replace(entity, Box, { value }),
    (entity, value) => world.scatter([entity], Box.value, [value]),
    (entity, value) => world.scatter([entity], Box.value, Float64Array.of(value)),
    (entity, value) => Object.assign(world.accessor(entity, write(Box)), { value }),
  ];
  for (const value of AWKWARD) {
    const [stored] = ARRAYS[type].of(value);
    const wouldWrap = !type.startsWith("f") && stored !== Math.trunc(value);
    if (wouldWrap) continue;
    for (const way of ways) {
      const entity = world.spawn(Box({ value: 9 }));
      way(entity, value);
      expect(world.get(entity, Box)).toEqual({ before: 0, value: stored, after: 0 });
    }
    const Preset = component(`Preset ${value}`, { value: t[type]().default(value) });
    expect(world.get(world.spawn(Preset), Preset.value)).toBe(stored);
  }
});

test("a list of names makes f64 fields", () => {
  expect(describe(component("Pair", ["a", "b"])).fields).toEqual([
    { name: "a", type: "f64", default: 0 },
    { name: "b", type: "f64", default: 0 },
  ]);
  const storage = { version: 0, storage: "table", transient: false };
  expect(describe(Frozen)).toEqual({ kind: "tag", name: "Frozen", fields: [], ...storage });
  expect(describe(tag("Later", { version: 3 })).version).toBe(3);
});

test("register takes all that a module of definitions exports, or nothing", () => {
  const [Body, Solid] = [component("Body", ["x"]), tag("Solid")];
  const world = new World();
  refusal(() => world.register(Frozen, "Body"), "INVALID_ARGUMENT");
  expect(world.definitions()).toEqual([]);
  world.register(...Object.values({ Body, Rock: template(Body({ x: 1 }), Solid) }));
  expect(world.definitions()).toEqual([Body, Solid]);
});

test("any text can name a component or a field, and stays text", () => {
  const names = [
    "name",
    "length",
    "call",
    "then",
    "0",
    "位置 🚀",
    'a"];throw 1;//\\',
    "`\n\u2028*/",
  ];
  const Odd = component('"); throw 1; //\r\n', names);
  const values = Object.fromEntries(names.map((name, at) => [name, at + 1]));
  const world = new World();
  const entity = world.spawn(Odd(values));
  world.query(write(Odd)).each((odd) => {
    for (const name of names) odd[name] *= 2;
  });
  names.forEach((name, at) => {
    expect(world.get(entity, Odd[name])).toBe(2 * (at + 1));
    expect(world.accessor(entity, Odd)[name]).toBe(2 * (at + 1));
    expect(world.get(entity, Odd)[name]).toBe(2 * (at + 1));
  });
  expect(world.store.tables()[0].components).toEqual([describe(Odd).name]);
});

test.each([
  [() => component("", {}), /name of a component/],
  [() => tag("\ud800"), /name of a tag/],
  [() => component("A"), /needs its fields/],
  [() => component("A", { x: t.f32 }), /A\.x must be a field type such as t\.f32\(\)/],
  [() => component("A", { x: t.f32(5) }), /\.default/],
  [() => component("A", ["toString"]), /cannot have a field toString/],
  [() => component("A", ["__proto__"]), /cannot have a field __proto__/],
  [() => component("A", ["x", "x"]), /twice/],
  [
    () =>
      component(
        "A",
        Array.from({ length: 257 }, (_, i) => `f${i}`),
      ),
    /limit of 256/,
  ],
])("a bad definition is refused: %#", (define, message) => {
  refusal(define, "INVALID_DEFINITION", message);
});

test("a bundle checks its values when it is made, and keeps its own copy", () => {
  refusal(() => Position({ z: 1 }), "UNKNOWN_FIELD", /Position has no field "z": it has x, y/);
  refusal(() => Position({ x: "1" }), "INVALID_VALUE", /Position\.x must be a number, but got "1"/);
  refusal(() => Position({ x: 1n }), "INVALID_VALUE");
  refusal(() => Position(null), "INVALID_VALUE");
  refusal(() => Health({ hurt: 1 }), "INVALID_VALUE", /boolean/);
  refusal(() => t.bool().default(0), "INVALID_VALUE");

  const values = { x: 1, y: undefined };
  const bundle = Position(values);
  values.x = 2;
  const world = new World();
  const entity = world.spawn(bundle);
  expect(world.get(entity, Position)).toEqual({ x: 1, y: 0 });
  expect(world.get(world.spawn(Position(world.accessor(entity, Position))), Position.x)).toBe(1);
});

test("templates nest, later bundles override fields, and a spawn makes one table", () => {
  const Unit = template(Position({ x: 1, y: 2 }), Health({ now: 5 }));
  const Statue = template(Unit, Frozen, Position({ y: 3 }));
  const world = new World();
  const entity = world.spawn(Statue, Health({ hurt: true }));
  expect(world.get(entity, Position)).toEqual({ x: 1, y: 3 });
  expect(world.get(entity, Health)).toEqual({ now: 5, hurt: true });
  expect(world.store.tables().map((it) => it.components)).toEqual([
    ["Frozen", "Health", "Position"],
  ]);
});

test("two definitions of one name cannot meet in a world", () => {
  const world = new World();
  world.register(Position);
  refusal(() => world.spawn(Health, tag("Position")), "DUPLICATE_NAME", /Position/);
  expect(world.entityCount).toBe(0);
  expect([world.definition("Position"), world.definition("Nothing")]).toEqual([
    Position,
    undefined,
  ]);
});

test("isEcsError tells errors and their codes apart", () => {
  const error = new EcsError("DEAD_ENTITY", "gone");
  expect([error.name, error instanceof Error]).toEqual(["EcsError", true]);
  const verdicts = [
    isEcsError(error),
    isEcsError(error, "DEAD_ENTITY"),
    isEcsError(error, "INTERNAL"),
  ];
  expect(verdicts).toEqual([true, true, false]);
  expect([new Error("gone"), { code: "DEAD_ENTITY" }, null].some((it) => isEcsError(it))).toBe(
    false,
  );
});

test("colonnade/schema defines without the addon and without generating code", () => {
  const output = runModule(
    `import { component, describe, not, t } from "colonnade/schema";
    const Body = component("Body", { x: t.f32() });
    not(Body);
    const addons = process.report.getReport().sharedObjects.filter((it) => it.endsWith(".node"));
    console.log(describe(Body).name, addons.length);`,
    ["--disallow-code-generation-from-strings"],
  );
  expect(output).toBe("Body 0");
});
