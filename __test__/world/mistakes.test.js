// Calls that look right, and that must neither be ignored nor blamed on something else.
import * as core from "colonnade";
import { BinaryHeap, GrowableTypedArray } from "colonnade/primitives";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";
import { Frozen, Position, refusal, Velocity } from "../support/fixtures.js";

const { changed, component, objectComponent, relation, t, World, write } = core;

const Mesh = objectComponent("Mesh", () => ({}), { transient: true });
const Bag = component("Bag", { items: t.array(t.u8(), 8), blob: t.bytes(4) });
const Hit = core.event("Hit", { power: t.f32() });

function scene() {
  const world = new World();
  const [e, f] = world.spawnMany(2, Position, Mesh, Bag({ items: [1] }));
  return { world, e, f, items: world.accessor(e, write(Bag)).items };
}

function expectRefused(code, cases) {
  for (const [call, message] of cases) {
    const fresh = scene();
    const hash = fresh.world.hash();
    refusal(() => call(fresh), code, message);
    expect(fresh.world.hash()).toBe(hash);
  }
}

test("an argument that would be ignored is refused", () => {
  const terms = [write, core.optional, core.added, changed, core.removed];
  const calls = [
    () => Position({ x: 1 }, { y: 2 }),
    ({ world }) => world.random(1, 6),
    ({ world }) => world.clear(Position),
    ...["despawn", "enable", "disable"].flatMap((name) => [
      ({ world, e }) => world[name](e, Position),
      ({ world, e, f }) => world[name](e, f),
      ({ world, e, f }) => world.commands[name](e, f),
    ]),
    ...terms.map((term) => () => term(Position, Velocity)),
    ({ e, f }) => core.related(e, f),
    ({ world, e }) => world.has(e, Position, Velocity),
    ({ world, e }) => world.entity(e).has(Position, Velocity),
    ({ world, e }) => world.instantiate(e, Position({ x: 1 })),
    ({ world }) => world.entity().build(Position),
    ({ world, e }) => world.space("cave").despawn(e),
    ({ world, e }) => world.set(e, Position.x, 1, Position.y, 2),
    ({ world, e }) => world.accessor(e, Position, Bag),
    ({ world }) => world.cursor(Position, Bag),
    ({ world, e, f }) => world.entity(e).despawn(f),
    ({ world, e, f }) => new Replicator(world, { components: [Position] }).connect().hide(e, f),
    () => t.tuple(t.f32(), 2).default(1, 2),
    () => core.includeDisabled(false),
    () => core.resource("Speed", 5),
    () => new GrowableTypedArray(Float32Array).push(1, 2),
    () => new BinaryHeap((a, b) => a - b).push("goal", 3),
  ];
  expectRefused(
    "INVALID_ARGUMENT",
    calls.map((call) => [call, /has no use for/]),
  );
  expectRefused("INVALID_DEFINITION", [
    [() => t.enum(["a", "b"], "b"), /a default is t\.enum/],
    [() => t.string(8, "anon"), /a default is t\.string/],
    [() => t.tuple(t.f32(), 2, [1, 1]), /a default is t\.tuple/],
  ]);
});

test("but not what forEach, map or an observer passes along", () => {
  const { world, e, f } = scene();
  const cave = world.space("cave");
  const bat = cave.spawn();
  world.on("despawn", e, cave.despawn);
  expect(world.query(...[Position, Bag].map(write)).count).toBe(2);
  new Set([e]).forEach(world.commands.despawn);
  Array.from([f, f], world.commands.despawn);
  world.step();
  expect([e, f, bat].some(world.isAlive, world)).toBe(false);
});

test("values, fields and options are objects, not maps, lists, promises or bundles", () => {
  for (const given of [new Map([["x", 1]]), [], [1, 2], Promise.resolve(), Position({ x: 1 })]) {
    const message = /must be an object with its fields as properties/;
    expectRefused("INVALID_VALUE", [
      [() => Position(given), message],
      [({ world, e }) => world.set(e, Position, given), message],
      [({ world, e }) => world.commands.set(e, Position, given), message],
      [({ world }) => world.emit(Hit, given), message],
    ]);
    refusal(() => new World(given), "INVALID_ARGUMENT", /an object of options/);
  }
  refusal(() => component("C", new Map([["x", t.f32()]])), "INVALID_DEFINITION", /a Map/);
});

test("an object component is never set to a bundle, or to nothing", () => {
  expectRefused("INVALID_VALUE", [
    [({ world, e }) => world.set(e, Mesh, Mesh()), /takes the object itself/],
    [({ world, e }) => world.commands.set(e, Mesh, Mesh), /takes the object itself/],
    [({ world, e }) => world.replace(e, Mesh), /takes the object itself/],
  ]);
});

test("an error names the cause", () => {
  const gone = new Uint8Array(4);
  structuredClone(gone.buffer, { transfer: [gone.buffer] });
  const assign = (key, value) => (it) => Object.assign(it.items, { [key]: value });
  expectRefused("INVALID_VALUE", [
    [assign(4, 5), /has a length of 1, so setting \[4\] would leave a gap/],
    [assign(8, 5), /at most 8/],
    [assign("length", 3), /no gaps/],
    [assign("first", 3), /holds only elements/],
    [({ items }) => delete items[0], /no gaps/],
    [() => Bag({ blob: gone }), /detached/],
    [({ world, e }) => world.get(e, Position, []), /out must be an object/],
    [({ world, e }) => world.get(e, Position.x, Position.y), /reads one field/],
  ]);
  expectRefused("INVALID_ARGUMENT", [
    [({ world }) => world.get(Position), /an entity first/],
    [({ world }) => world.set(Position.x, 1), /an entity first/],
    [({ items }) => Object.freeze(items), /live list/],
    [({ world }) => world.restore(gone.buffer), /detached/],
    [({ world }) => world.despawnMany(gone), /detached/],
    [({ world, e }) => world.replace(e, Position.x, 1), /set takes a field/],
    [() => new BinaryHeap((a, b) => a < b, [1, 2]), /result of compare/],
  ]);
  expectRefused("INVALID_DEFINITION", [
    [() => core.where(async () => false), /async/],
    [() => objectComponent("C", Object, { save() {}, async load() {} }), /async/],
  ]);
});

test("a builder builds again, and takes nothing after that", () => {
  const world = new World();
  const builder = world.entity().add(Position);
  const first = builder.build();
  refusal(() => builder.add(Frozen), "NOT_ALLOWED_NOW", /after build/);
  expect([first, builder.build()].map((it) => world.components(it))).toEqual([
    [Position],
    [Position],
  ]);
});

test.each([true, false])("markChanged follows an add alike in a walk or not: %s", (isInWalk) => {
  const world = new World();
  const [kept, stripped] = world.spawnMany(2, Position);
  const [reader, heard] = [world.reader(changed(Mesh)), []];
  world.on("change", Mesh, (entity) => heard.push(entity));
  const visit = (_, entity) => {
    world.add(entity, Mesh);
    world.markChanged(entity, Mesh);
    if (entity === stripped) world.remove(entity, Mesh);
  };
  if (isInWalk) world.query(Position).each(visit);
  else for (const entity of [kept, stripped]) visit(null, entity);
  world.flush();
  expect([[...reader.entities()], heard]).toEqual([[kept], [kept]]);
  refusal(() => world.markChanged(stripped, Mesh), "MISSING_COMPONENT");
});

test("set finds the pair of an exclusive relation that a walk has added", () => {
  const Hunts = relation("Hunts", { exclusive: true, fields: { rage: t.u8() } });
  const world = new World();
  const [old, prey] = world.spawnMany(2);
  const hunters = [world.spawn(Position), world.spawn(Position, Hunts(old))];
  world.query(Position).each((_, hunter) => {
    world.add(hunter, Hunts(prey));
    world.set(hunter, Hunts, { rage: 7 });
  });
  expect(hunters.map((it) => world.get(it, Hunts(prey)))).toEqual([{ rage: 7 }, { rage: 7 }]);
});
