import {
  component,
  event,
  history,
  objectComponent,
  reader,
  relation,
  singleton,
  system,
  t,
  tag,
  World,
} from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Position, refusal } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";

/** Saves a world of old definitions. The result restores it into one of new definitions. */
function saved(build) {
  const old = new World();
  const made = build(old);
  const bytes = old.snapshot({ history: true });
  const into = (definitions, options) => {
    const world = new World();
    world.register(...definitions);
    world.spawn(Frozen);
    const before = world.snapshot();
    try {
      world.restore(bytes, options);
    } catch (error) {
      expect(world.snapshot()).toEqual(before);
      throw error;
    }
    checkInvariants(world);
    return world;
  };
  return [into, made];
}
const mismatch = (action, message) => refusal(action, "SNAPSHOT_MISMATCH", message);

test("fields match by name, may widen, and a new one takes its default", () => {
  const Old = component("Unit", {
    hp: t.u8(),
    x: t.f32(),
    name: t.string(4),
    path: t.array(t.i8(), 2),
    foe: t.ref(),
  });
  const New = component("Unit", {
    foe: t.ref(),
    path: t.array(t.f64(), 9),
    armour: t.u8().default(3),
    name: t.string(64),
    x: t.f64(),
    hp: t.i32(),
  });
  const values = { hp: 200, x: Math.fround(0.1), name: "龍", path: [-1, 2] };
  const [into, [foe, entity]] = saved((world) => {
    const foe = world.spawn(Old);
    return [foe, world.spawn(Old({ ...values, foe }), Frozen)];
  });
  expect(into([New]).get(entity, New)).toEqual({ ...values, foe, armour: 3 });
});

test.each([
  [t.f64(), 0.1, t.f32()],
  [t.i32(), 300, t.u8()],
  [t.i8(), -1, t.u32()],
  [t.f32(), 0.5, t.i32()],
  [t.u8(), 1, t.bool()],
  [t.string(9), "too long", t.string(3)],
  [t.tuple(t.f64(), 2), [1, 0.1], t.buffer(t.f32(), 2)],
  [t.array(t.u8(), 3), [1, 2, 3], t.array(t.u8(), 2)],
  [t.enum(["a", "b"]), "b", t.enum(["a", "c"])],
])(
  "a value that a new type would lose is an error that names it: %#",
  (oldType, value, newType) => {
    const [into, entity] = saved((world) =>
      world.spawn(component("Unit", { it: oldType })({ it: value })),
    );
    const New = component("Unit", { it: newType });
    mismatch(() => into([New]), /Unit\.it holds .* migrate/);
    const world = into([New], { drop: ["Unit.it"] });
    expect(world.get(entity, New)).toEqual(world.get(world.spawn(New), New));
  },
);

test("enum members match by name, also those of a numbered TypeScript enum", () => {
  const numbered = (...names) =>
    Object.fromEntries(
      names.flatMap((name, at) => [
        [name, at],
        [at, name],
      ]),
    );
  const define = (list, Kind) =>
    component("Unit", { role: t.enum(list), kinds: t.array(t.enum(Kind), 2) });
  const Old = define(["scout", "tank", "healer"], numbered("Foot", "Horse"));
  const [into, entity] = saved((world) => world.spawn(Old({ role: "tank", kinds: [1, 0] })));
  const New = define(["tank", "scout"], numbered("Air", "Foot", "Horse"));
  expect(into([New]).get(entity, New)).toEqual({ role: "tank", kinds: [2, 1] });

  const Renamed = define(["scout", "knight"], numbered("Foot", "Rider"));
  mismatch(() => into([Renamed], { rename: { "Unit.role.tank": "knight" } }), /Unit\.kinds/);
  const options = { rename: { "Unit.kinds.Horse": "Rider" }, drop: ["Unit.role.tank"] };
  expect(into([Renamed], options).get(entity, Renamed)).toEqual({ role: "scout", kinds: [1, 0] });
});

test("all that is in the way is told at once, and rename and drop clear it", () => {
  const [Hp, Old] = [component("Hp", ["now", "most"]), component("Body", ["mass", "size"])];
  const [into, entity] = saved((world) =>
    world.spawn(Hp({ now: 1, most: 2 }), Old({ mass: 3 }), tag("Gone")),
  );
  const [Health, Body] = [component("Health", ["max", "now"]), component("Body", ["mass"])];
  const { message } = mismatch(() => into([Health, Body]));
  for (const name of ['"Hp" is unknown', '"Gone" is unknown', '"Body.size"'])
    expect(message).toContain(name);
  for (const max of ["max", "Health.max"]) {
    const world = into([Health, Body], {
      rename: { Hp: "Health", "Hp.most": max },
      drop: ["Gone", "Body.size", "Never"],
    });
    expect([world.get(entity, Health), world.get(entity, Body)]).toEqual([
      { now: 1, max: 2 },
      { mass: 3 },
    ]);
  }
  mismatch(() => into([Body], { rename: { Hp: "Body" } }), /as another does/);
  refusal(() => into([], { drop: "Hp" }), "INVALID_ARGUMENT", /list/);
  refusal(() => into([], { rename: new Map() }), "INVALID_ARGUMENT", /rename/);
});

test("migrate gets the old values and version, and what it leaves out goes by name", () => {
  const Old = component("Health", { percent: t.u8(), regen: t.f32() }, { version: 2 });
  const [into, entity] = saved((world) => world.spawn(Old({ percent: 50, regen: 2 })));
  const define = (version, migrate) =>
    component("Health", { now: t.f32(), regen: t.f32() }, { version, migrate });
  const New = define(3, (old, from) => ({
    ...old,
    regen: undefined,
    now: old.percent / 100 + from,
  }));
  expect(into([New]).get(entity, New)).toEqual({ now: 2.5, regen: 2 });
  mismatch(() => into([define(2, () => ({}))]), /no longer has "Health.percent"/);
  mismatch(() => into([define(1)]), /version 2, but here only 1/);
  mismatch(() => into([define(3, () => {})]), /must return the new values/);
  mismatch(() => into([define(3, async () => ({}))]), /must return the new values/);
  mismatch(() => into([define(3, () => ({ nwo: 1 }))]), /"nwo"/);
  mismatch(() => into([define(3, () => ({ now: "1" }))]), /Health.now must be a number/);
  expect(mismatch(() => into([define(3, (old) => old.no.such)])).cause).toBeInstanceOf(TypeError);
  refusal(() => define(undefined, () => ({})), "INVALID_DEFINITION", /needs a version/);
});

test("singletons, pairs, objects, waiting events and history are migrated too", () => {
  const define = (name, options) => ({
    Score: singleton("Score", [name], options),
    Owes: relation("Owes", { fields: [name, "target"], ...options }),
    Hit: event("Hit", [name], options),
    Bag: objectComponent("Bag", () => ({ [name]: 4 }), {
      save: (it) => it,
      load: (it) => it,
      ...options,
    }),
  });
  const [old, now] = [
    define("a", {}),
    define("b", { version: 1, migrate: ({ a }) => ({ b: a * 10 }) }),
  ];
  const heard = [];
  const listen = ({ Hit }) =>
    system({
      name: "listen",
      uses: { hits: reader(Hit) },
      run: ({ hits }) => hits.each((it) => heard.push(it)),
    });
  const world = new World();
  world.addSystems(listen(old));
  const entity = world.spawn(old.Bag);
  world.add(entity, old.Owes(entity, { a: 2, target: 9 }));
  world.set(old.Score.a, 1);
  world.emit(old.Hit, { a: 3 });
  history(world, { ticks: 3 });
  world.step();

  const next = new World();
  next.register(...Object.values(now));
  next.addSystems(listen(now));
  next.restore(world.snapshot({ history: true }));
  history(next, { ticks: 3 }).rollback(0);
  next.step();
  expect([
    next.get(now.Score),
    next.get(entity, now.Owes(entity)),
    next.get(entity, now.Bag),
    heard,
  ]).toEqual([{ b: 10 }, { b: 20, target: 9 }, { b: 40 }, [{ a: 3 }, { b: 30 }]]);
});

test("a component may change its storage, and a tag may gain fields", () => {
  const define = (a, b) => [
    component("A", ["n"], { storage: a }),
    component("B", ["n"], { storage: b }),
  ];
  const [A, B] = define("table", "sparse");
  const Mark = tag("Mark");
  const [into, entities] = saved((world) =>
    Array.from({ length: 16 }, (_, n) =>
      world.spawn(
        ...[A({ n }), B({ n: -n }), Position({ x: n }), Mark].filter((_, bit) => (n >> bit) & 1),
      ),
    ),
  );
  const now = [
    ...define("sparse", "table"),
    Position,
    component("Mark", { level: t.u8().default(2) }),
  ];
  const world = into(now);
  entities.forEach((entity, n) => {
    const expected = [{ n }, { n: -n }, { x: n, y: 0 }, { level: 2 }];
    expect(now.map((it) => world.tryGet(entity, it))).toEqual(
      expected.map((it, bit) => ((n >> bit) & 1 ? it : undefined)),
    );
  });
  mismatch(
    () => into([component("A", ["n"], { transient: true }), ...now.slice(1)]),
    /transient here/,
  );
  mismatch(() => into([singleton("A", ["n"]), ...now.slice(1)]), /one kind \(component\)/);
});

test("pairs must keep to the rules that their relation has now", () => {
  const Old = relation("Likes", { onTargetDespawn: "orphan" });
  const [into] = saved((world) => {
    const [a, b, c] = world.spawnMany(3);
    world.add(a, Old(b), Old(c));
    world.add(b, Old(a));
    world.despawn(c);
  });
  const now = (options) => [relation("Likes", { onTargetDespawn: "orphan", ...options })];
  mismatch(() => into(now({ exclusive: true })), /two targets/);
  mismatch(() => into(now({ acyclic: true })), /cycle/);
  mismatch(() => into(now({ onTargetDespawn: "clear" })), /target has died/);
  expect(into(now({})).entityCount).toBe(2);
});

test("a singleton that was only looked at need not be known", () => {
  const [into] = saved((world) => world.get(singleton("Idle", ["x"])));
  expect(into([]).entityCount).toBe(0);
});

test("what migrate gives is rounded, but may not wrap around", () => {
  const [into, entity] = saved((world) => world.spawn(component("Gold", ["n"])({ n: 300.1 })));
  const define = (type) => component("Gold", { n: type }, { version: 1, migrate: (old) => old });
  mismatch(() => into([define(t.u8())]), /Gold.n must be a number from 0 to 255, but got 300.1/);
  const Wide = define(t.u16());
  expect(into([Wide]).get(entity, Wide.n)).toBe(300);
});
