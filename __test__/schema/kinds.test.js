import {
  changed,
  component,
  has,
  includeDisabled,
  objectComponent,
  optional,
  removed,
  resource,
  singleton,
  system,
  t,
  tag,
  template,
  World,
  where,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position, refusal, sorted, Velocity } from "../support/fixtures.js";

const Burning = component("Burning", { heat: t.f32().default(1) }, { storage: "sparse" });

describe("sparse components", () => {
  test("come and go without moving their entity, at any index", () => {
    const world = new World();
    const entities = world.spawnMany(70_000, Position);
    const some = [69_999, 0, 256, 40_000].map((at) => entities[at]);
    world.addMany(some, Burning, tag("Marked", { transient: true }));
    world.scatter(some, Burning.heat, [1, 2, 3, 4]);
    world.remove(some[0], Burning);
    world.compact();
    expect(world.query(Position).entities()).toEqual(entities);
    expect(world.store.tables().filter((it) => it.archetype)).toHaveLength(1);
    expect([...world.gather(world.query(Burning), Burning.heat)]).toEqual([2, 3, 4]);
    refusal(() => world.gather(some, Burning.heat), "MISSING_COMPONENT", `${some[0]}`);
    refusal(() => world.query(Burning).chunks(() => {}), "INVALID_QUERY", /sparse.*use each/);
  });

  test.each(["kernel", "each"])("are read and written by a %s, optional or not", (body) => {
    const world = new World();
    const entities = [
      ...world.spawnMany(20_000, Position),
      ...world.spawnMany(20_000, Position, Health),
    ];
    world.addMany(
      entities.filter((_, at) => at % 3 === 0),
      Burning({ heat: 2 }),
    );
    function burn(position, burning, health) {
      position.x = (burning ? burning.heat++ : -1) + (health ? health.now : 0);
    }
    const query = [write(Position), optional(write(Burning)), optional(Health)];
    world.addSystems(system({ name: "burn", query, [body]: burn }));
    world.step();
    world.step();
    const expected = entities.map((_, at) => (at % 3 === 0 ? 3 : -1) + (at < 20_000 ? 0 : 100));
    expect([...world.gather(entities, Position.x)]).toEqual(expected);
  });
});

describe.each(["table", "sparse"])("object components in %s storage", (storage) => {
  const Mesh = objectComponent("Mesh", (name = "plain") => ({ name, uses: 1 }), {
    storage,
    reset(mesh, name = "plain") {
      Object.assign(mesh, { name, uses: mesh.uses + 1 });
    },
  });

  test("are made for each entity, and pooled unless adopted or taken", () => {
    const world = new World();
    const adopted = { name: "own", uses: 1 };
    const [a, b] = world.spawnMany(2, template(Mesh("cube")));
    const c = world.spawn(Mesh.of(adopted));
    expect(world.get(a, Mesh)).not.toBe(world.get(b, Mesh));
    world.add(a, Mesh);
    expect([world.take(a, Mesh).name, world.has(a, Mesh), world.get(c, Mesh) === adopted]).toEqual([
      "cube",
      false,
      true,
    ]);
    world.despawnMany([b, c]);
    world.spawnMany(2, Mesh);
    const seen = [];
    world.query(optional(Mesh)).each((mesh) => seen.push(mesh?.uses ?? null));
    expect(seen).toEqual([null, 2, 1]);
  });

  test("are not pooled while another entity has adopted them", () => {
    const world = new World();
    const maker = world.spawn(Mesh("shared"));
    const sharer = world.spawn(Mesh.of(world.get(maker, Mesh)));
    world.despawn(maker);
    world.spawn(Mesh("other"));
    expect(world.get(sharer, Mesh).name).toBe("shared");
  });

  test("are watched by marking, and a removed one is kept for its reader", () => {
    const world = new World();
    const [a, b] = world.spawnMany(2, Mesh("old"));
    const [changes, removals] = [world.reader(changed(Mesh)), world.reader(removed(Mesh))];
    changes.each(() => {});
    world.get(b, Mesh).name = "unseen";
    world.markChanged(a, Mesh);
    expect([...changes]).toEqual([a]);
    world.set(b, Mesh, { name: "new" });
    expect([...changes]).toEqual([a, b]);
    world.despawn(a);
    world.spawn(Mesh("heir"));
    const seen = [];
    removals.each((mesh, entity) => seen.push(mesh.name, entity));
    expect(seen).toEqual(["old", a]);
  });

  test("refuse a call whose factory throws, and are no argument of a kernel", () => {
    const world = new World();
    const Broken = objectComponent("Broken", () => JSON.parse("{"), { storage });
    const entity = world.spawn();
    expect(() => world.add(entity, Position, Broken)).toThrow(SyntaxError);
    expect(() => world.spawn(Broken)).toThrow(SyntaxError);
    expect([world.components(entity), world.entityCount]).toEqual([[], 1]);
    refusal(
      () => world.addSystems(system({ name: "k", query: [Mesh], kernel() {} })),
      "KERNEL_COMPILE",
      /has\(Mesh\)/,
    );
    refusal(() => world.query(Mesh).chunks(() => {}), "INVALID_QUERY");
  });
});

test("a singleton is one record for each world", () => {
  const Clock = singleton("Clock", { hour: t.u8().default(6), label: t.string(8) });
  const [world, other] = [new World(), new World()];
  const clock = world.singleton(Clock);
  world.despawn(world.spawn(Position));
  world.compact();
  clock.hour++;
  world.set(Clock.label, "dawn");
  expect([world.get(Clock), other.get(Clock.hour)]).toEqual([{ hour: 7, label: "dawn" }, 6]);
  world.replace(Clock, { label: "again" });
  expect([clock.hour, clock.label]).toEqual([6, "again"]);
  world.clear();
  expect(clock.label).toBe("");
  refusal(() => world.spawn(Clock), "INVALID_ARGUMENT", /the singleton Clock/);
  refusal(() => world.query(Clock), "INVALID_QUERY");
});

test("a resource is any value, once it is set", () => {
  const Config = resource("Config");
  const world = new World();
  refusal(() => world.resource(Config), "MISSING_RESOURCE", /Config/);
  world.setResource(Config, undefined);
  expect([world.hasResource(Config), world.resource(Config), world.definition("Config")]).toEqual([
    true,
    undefined,
    Config,
  ]);
  world.removeResource(Config);
  expect(world.hasResource(Config)).toBe(false);
});

test("a disabled entity keeps its data, and leaves queries and kernels unless they ask for it", () => {
  const world = new World();
  const [on, off] = world.spawnMany(2, Position, Burning);
  world.disable(off);
  const step = (name, ...terms) =>
    system({ name, query: [write(Position), ...terms], kernel: (p) => p.x++ });
  world.addSystems(step("some"), step("all", includeDisabled()), step("hot", has(Burning)));
  world.step();
  expect([...world.gather([on, off], Position.x)]).toEqual([3, 1]);
  expect([[...world.query()], sorted(world.query(Burning).includeDisabled())]).toEqual([
    [on],
    [on, off],
  ]);
  expect([world.components(off), world.definitions()]).toEqual([
    [Burning, Position],
    [Position, Burning],
  ]);
  world.enable(off);
  expect([world.isDisabled(off), world.query(Position).count]).toEqual([false, 2]);
});

test("where is asked once about each table, for queries and kernels", () => {
  const world = new World();
  const asked = [];
  const pairs = where((definitions) => asked.push(definitions) && definitions.length === 2);
  world.addSystems(
    system({ name: "pairs", query: [write(Position), pairs], kernel: (p) => p.x++ }),
  );
  const entities = [world.spawn(Position, Burning)];
  for (const other of [Velocity, Frozen]) {
    entities.push(world.spawn(Position, other));
    world.step();
  }
  expect(asked).toEqual([[Position], [Position, Velocity], [Frozen, Position]]);
  world.compact();
  world.step();
  expect([...world.gather(entities, Position.x)]).toEqual([0, 3, 2]);
  for (let i = 0; i < 100; i++) world.query(where(() => true)).count;
  expect(world.stats().queries).toBe(0);
});

test("a space groups entities, is a term, and can be used again", () => {
  const world = new World();
  const [cave, town] = [world.space("cave"), world.space("town")];
  const inCave = world.query(Position, cave);
  const members = [cave.spawn(Position), world.space("cave").spawn(Health)];
  const citizen = town.spawn(Position);
  expect([[...cave.entities()], [...inCave], world.entityCount]).toEqual([
    members,
    [members[0]],
    3,
  ]);
  expect([world.components(citizen), world.query().includeDisabled().count]).toEqual([
    [Position],
    3,
  ]);
  for (const empty of [() => cave.despawn(), () => world.clear()]) {
    empty();
    expect(inCave.count).toBe(0);
    const newcomer = cave.spawn(Position);
    expect([...inCave]).toEqual([newcomer]);
  }
  expect(world.entityCount).toBe(1);
});

test("the builder and the wrapper say what the world's calls say", () => {
  const world = new World();
  const entity = world
    .entity()
    .add(Position({ x: 1 }))
    .add(Frozen)
    .build();
  const wrapper = world.entity(entity);
  const seen = [];
  wrapper.on("remove", Frozen, () => seen.push("thawed"));
  wrapper.on("despawn", () => seen.push(wrapper.get(Health.now)));
  world.despawn(world.spawn(Frozen));
  wrapper.add(Health).set(Health, { now: 3 }).remove(Frozen);
  expect([wrapper.has(Frozen), wrapper.get(Position.x)]).toEqual([false, 1]);
  wrapper.despawn();
  expect([seen, wrapper.isAlive]).toEqual([["thawed", 3], false]);
  refusal(() => world.entity(undefined), "INVALID_ARGUMENT");
});

test("a space's first spawn leaves nothing behind if it is refused", () => {
  const world = new World({ maxEntities: 2 });
  const Broken = objectComponent("Broken", () => null);
  refusal(() => world.space("cave").spawn(Broken), "INVALID_VALUE");
  expect(world.spawnMany(2)).toHaveLength(2);
});

test("an object that is kept stays on its entity, and never goes to the pool", () => {
  const Path = objectComponent("Path", () => ({}), { reset() {} });
  const world = new World();
  const entity = world.spawn(Path);
  const path = world.keep(entity, Path);
  expect(world.get(entity, Path)).toBe(path);
  world.despawn(entity);
  expect(world.get(world.spawn(Path), Path)).not.toBe(path);
  refusal(() => world.keep(entity, Path), "DEAD_ENTITY");
});
