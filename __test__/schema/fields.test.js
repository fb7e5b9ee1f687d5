import { component, describe, t, World, write } from "colonnade";
import { expect, test } from "vitest";
import { Position, refusal } from "../support/fixtures.js";

const Direction = { 0: "Up", 5: "Down", Up: 0, Down: 5, Named: "named" };
const many = Array.from({ length: 300 }, (_, i) => `m${i}`);
const atOddOffset = Buffer.from([0, 1, 2, 3]).subarray(1);

// A type, its default, a value, and values that it refuses.
const CASES = [
  [t.enum(["a", "b"]), "a", "b", ["c", 1, null]],
  [t.enum(Direction), 0, 5, ["Up", 1]],
  [t.enum(many).default("m299"), "m299", "m256", ["m300"]],
  [t.string(7), "", "\ufeffé\0a", ["日本語", "12345678", "\ud83d", 1]],
  [t.string(300).default("x"), "x", "🚀".repeat(75), ["🚀".repeat(76)]],
  [t.bytes(3), new Uint8Array(), Uint8Array.of(1, 2, 3), [new Uint8Array(4), "abc"]],
  [t.tuple(t.f32().default(0.5), 2), [0.5, 0.5], [1, -2], [[1], [1, 2, 3], [1, "2"], Array(2)]],
  [t.tuple(t.string(2), 2), ["", ""], ["é", "ab"], [["abc", ""]]],
  [t.array(t.i8(), 200), [], Array(200).fill(-1), [Array(201).fill(0), 5]],
  [t.array(t.i16(), 40_000).default([1]), [1], Array(40_000).fill(-1), [[true]]],
  [t.array(t.bool(), 2), [], [true, false], [[1]]],
  [t.array(t.bytes(3), 2), [], [Uint8Array.of(9)], [[[9]]]],
  [
    t.buffer(t.u16(), 3),
    new Uint16Array(3),
    Uint16Array.of(1, 2, 3),
    [
      [1, 2],
      ["1", 2, 3],
    ],
  ],
];

test.each(CASES)(
  "every way to write a field stores its value or refuses: %#",
  (type, initial, value, wrong) => {
    for (const storage of ["table", "sparse"]) {
      const Box = component("Box", { before: t.u8(), value: type, after: t.u8() }, { storage });
      const world = new World();
      const ways = [
        (entity, value) => world.add(entity, Box({ value })),
        (entity, value) => world.set(entity, Box.value, value),
        (entity, value) => world.set(entity, Box, { value }),
        (entity, value) => Object.assign(world.accessor(entity, write(Box)), { value }),
      ];
      for (const way of ways) {
        const [entity, next] = world.spawnMany(2, Box);
        for (const bad of wrong)
          refusal(() => way(entity, bad), "INVALID_VALUE", /Box\.value(\[\d\])? must be/);
        expect(world.get(entity, Box.value)).toEqual(initial);
        way(entity, value);
        world.add(entity, Position);
        expect(world.get(entity, Box)).toEqual({ before: 0, value, after: 0 });
        expect(world.accessor(entity, Box).value).toEqual(value);
        expect(world.get(next, Box.value)).toEqual(initial);
      }
      expect(describe(Box).fields[1].default).toEqual(initial);
    }
  },
);

test("bytes are copied, from any offset", () => {
  const Blob = component("Blob", { data: t.bytes(3) });
  const world = new World();
  const entity = world.spawn(Blob({ data: atOddOffset }));
  world.get(entity, Blob.data).fill(0);
  expect(world.get(entity, Blob.data)).toEqual(Uint8Array.of(1, 2, 3));
});

const Bag = component("Bag", {
  items: t.array(t.u8(), 4),
  at: t.tuple(t.f32(), 2),
  heat: t.buffer(t.f32(), 2),
  label: t.string(4),
  size: t.enum(["small", "large"]),
});

test("an accessor's lists are live, stay with their entity, and keep their limits", () => {
  const world = new World();
  const [entity, other] = world.spawnMany(2, Bag);
  const cursor = world.cursor(write(Bag));
  const { items, at, heat } = cursor.at(entity);
  heat[1] = 2;
  cursor.at(other);
  world.add(entity, Position);
  items.push(3, 1, 2.5);
  items.unshift(9);
  refusal(() => items.push(5), "INVALID_VALUE", /at most 4/);
  expect([items.splice(0, 1), items.sort().pop(), items.map((it) => it + 1)]).toEqual([
    [9],
    3,
    [2, 3],
  ]);
  at[1] += 0.5;
  refusal(() => at.push(1), "INVALID_VALUE");
  refusal(() => at.fill("1"), "INVALID_VALUE", /Bag\.at/);
  for (const refused of [() => items.push(4, 5, 6), () => items.unshift("0"), () => at.shift()]) {
    refusal(refused, "INVALID_VALUE");
  }
  refusal(() => world.accessor(entity, Bag).at.fill(1), "READ_ONLY");
  expect(world.get(entity, Bag)).toMatchObject({
    items: [1, 2],
    at: [0, 0.5],
    heat: Float32Array.of(0, 2),
  });
  expect(world.get(other, Bag.items)).toEqual([]);
});

test("chunks gives flat columns as typed arrays, and the others through get and set", () => {
  const world = new World();
  const [, second] = world.spawnMany(2, Bag);
  world.query(write(Bag)).chunks(({ items, at, heat, label, size }) => {
    items.set(1, [...items.get(0), 7]);
    label.set(1, "é");
    [at[3], heat[2], size[1]] = [1, 2, 1];
    refusal(() => label.set(1, "too long"), "INVALID_VALUE");
    refusal(() => label.get(-1), "INVALID_ARGUMENT");
  });
  const expected = {
    items: [7],
    at: [0, 1],
    heat: Float32Array.of(2, 0),
    label: "é",
    size: "large",
  };
  expect(world.get(second, Bag)).toEqual(expected);
  expect([...world.gather([second], Bag.size)]).toEqual([1]);
  refusal(() => world.scatter([second], Bag.size, Uint8Array.of(2)), "INVALID_VALUE");
  refusal(() => world.gather([second], Bag.label), "INVALID_ARGUMENT", /Bag\.label/);
});

test("a ref reads null once its target dies, and its column is cleared when the tick ends", () => {
  const Hunter = component("Hunter", { prey: t.ref(), pack: t.array(t.ref(), 3) });
  const world = new World();
  const [prey, friend] = world.spawnMany(2);
  const hunters = [
    world.spawn(Hunter({ prey, pack: [friend, prey] }), Position),
    world.spawn(Hunter({ prey })),
  ];
  expect([...world.backrefs(prey, Hunter.prey)]).toEqual(hunters);
  expect([...world.backrefs(prey, Hunter.pack)]).toEqual([hunters[0]]);

  world.despawn(prey);
  const heir = world.spawn();
  expect(world.get(hunters[0], Hunter)).toEqual({ prey: null, pack: [friend, null] });
  expect([...world.gather(hunters, Hunter.prey), ...world.backrefs(heir, Hunter.prey)]).toEqual([
    0, 0,
  ]);
  const raw = [];
  world.step();
  world.set(hunters[1], Hunter.prey, prey);
  world.step();
  world.query(Hunter).chunks((hunter) => raw.push(hunter.prey[0]));
  expect([raw, world.get(hunters[0], Hunter.pack)]).toEqual([
    [0, 0],
    [friend, null],
  ]);
  refusal(() => Hunter({ prey: 3 }), "INVALID_VALUE", /an entity or null/);
});

test("methods are on every accessor", () => {
  const methods = {
    double() {
      this.x *= 2;
      return this.x;
    },
  };
  const Point = component("Point", ["x"], { methods });
  const world = new World();
  const entity = world.spawn(Point({ x: 1 }));
  world.query(write(Point)).each((point) => point.double());
  expect(world.accessor(entity, write(Point)).double()).toBe(4);
  refusal(() => world.accessor(entity, Point).double(), "READ_ONLY");
});

test.each([
  () => t.enum([]),
  () => t.enum([{}]),
  () => t.string(0),
  () => t.bytes(65_536),
  () => t.tuple(t.f32()),
  () => t.array(t.string(65_535), 3),
  () => t.array(t.tuple(t.u8(), 2), 2),
  () => t.buffer(t.bool(), 2),
  () => component("A", ["x"], { storage: "dense" }),
  () => component("A", ["x"], { methods: { x() {} } }),
  () => component("colonnade:disabled", []),
])("a bad type or option is refused: %#", (define) => {
  refusal(define, "INVALID_DEFINITION");
});

test("with checks, a write to a read-only buffer is an error and is taken back", () => {
  const world = new World({ checks: true });
  const entity = world.spawn(Bag);
  refusal(() => world.query(Bag).each((bag) => bag.heat.fill(1)), "READ_ONLY", /Bag\.heat/);
  expect(world.get(entity, Bag.heat)).toEqual(new Float32Array(2));
});

test("a field's description has all that its type was given", () => {
  const Kit = component("Kit", {
    mode: t.enum({ Off: 0, On: "on" }),
    names: t.array(t.string(8), 3),
    aim: t.buffer(t.f32(), 2),
  });
  expect(describe(Kit).fields).toEqual([
    { name: "mode", type: "enum", members: [0, "on"], default: 0 },
    {
      name: "names",
      type: "array",
      element: { type: "string", maxBytes: 8 },
      length: 3,
      default: [],
    },
    {
      name: "aim",
      type: "buffer",
      element: { type: "f32" },
      length: 2,
      default: new Float32Array(2),
    },
  ]);
});
