// Accessors that are copied or kept. Callbacks are made from text, so that no tool rewrites them.
import {
  component,
  optional,
  relation,
  removed,
  singleton,
  sortBy,
  system,
  t,
  World,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { describe, expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";

const FIELDS = { x: t.f32(), y: t.f32() };
const kept = [];
const methods = {
  sum() {
    return this.x + this.y;
  },
  twice() {
    return 2 * this.sum();
  },
  self() {
    return this;
  },
  later() {
    return () => this.x;
  },
};
const Point = component("Point", FIELDS, { methods });
const Loose = component("Loose", FIELDS, { storage: "sparse" });
const Aims = relation("Aims", { fields: FIELDS, exclusive: true });
const Wind = singleton("Wind", FIELDS);
const Bag = component("Bag", { items: t.array(t.u8(), 3), heat: t.buffer(t.f32(), 2) });
const VALUES = { x: 3, y: 4 };

const compile = (source) => new Function("keep", `return ${source}`)((it) => kept.push(it) && it);

describe.each([false, true])("with checks: %s", (checks) => {
  const inSystem = (world, description) => world.runSystem(system({ name: "it", ...description }));
  const ROUTES = {
    each: (world, _, see) => world.query(Point).each((it) => see(it)),
    "each of a bound function": (world, _, see) => world.query(Point).each(see.bind(null)),
    sorted: (world, _, see) => world.query(write(Point), sortBy(Point.x)).each(see),
    sparse: (world, _, see) => world.query(Loose).each(see),
    pair: (world, entity, see) => world.query(Aims(entity)).each(see),
    system: (world, _, see) => inSystem(world, { query: [Point], each: see }),
    removed(world, entity, see) {
      const reader = world.reader(removed(Point));
      world.remove(entity, Point);
      reader.each(see);
    },
    cursor: (world, entity, see) => see(world.cursor(Point).at(entity)),
    accessor: (world, entity, see) => see(world.accessor(entity, write(Point))),
    singleton: (world, _, see) => see(world.singleton(Wind)),
    "at in uses": (world, entity, see) =>
      inSystem(world, { uses: { Point }, run: (context) => see(context.Point.at(entity)) }),
    "a singleton in uses": (world, _, see) =>
      inSystem(world, { uses: { Wind }, run: (context) => see(context.Wind) }),
  };

  test.each(Object.keys(ROUTES))("every way to copy gives the values: %s", (route) => {
    const world = new World({ checks });
    const entity = world.spawn(Point(VALUES), Loose(VALUES));
    world.spawn(Aims(entity, VALUES));
    world.set(Wind, VALUES);
    let copies;
    ROUTES[route](world, entity, (it) => {
      const { x, ...rest } = it;
      copies = [
        { ...it },
        Object.assign({}, it),
        Object.fromEntries(Object.entries(it)),
        structuredClone(it),
        JSON.parse(JSON.stringify(it)),
        { x, ...rest },
        world.spawn(Point(it)),
      ];
    });
    copies.push(world.get(copies.pop(), Point));
    expect(copies).toEqual(Array(7).fill(VALUES));
  });

  test("one that a condition assigns counts as kept", () => {
    const world = new World({ checks });
    world.spawn(Point);
    const [visit, last] = compile("((it) => [(p) => { if (it = it || p); }, () => it])()");
    world.query(write(Point)).each(visit);
    refusal(() => last().x, "STALE_ACCESSOR");
  });

  test("a kept accessor never reaches another entity", () => {
    const world = new World({ checks });
    const [first, second] = [1, 2].map((x) => world.spawn(Point({ x }), Bag({ items: [x] })));
    const [points, lists] = [[], []];
    world.query(write(Point), write(Bag)).each((point, bag) => {
      points.push(point);
      lists.push(bag.items);
      expect([points[0].x, lists[0][0]]).toEqual([1, 1]);
    });
    world.despawn(first);
    const third = world.spawn(Point({ x: 3 }), Bag);
    const misuse = () => {
      for (const use of [() => points[0].x++, () => ({ ...points[0] }), () => lists[0].push(1)])
        refusal(use, "STALE_ACCESSOR", /world\.accessor/);
    };
    misuse();
    world.query(write(Point), write(Bag)).each(misuse.bind(null));
    expect([second, third].map((it) => world.get(it, Point.x))).toEqual([2, 3]);
  });

  test("an accessor outlasts a walk within its own, but not a deferred call or a restore", () => {
    const world = new World({ checks });
    world.spawn(Point(VALUES));
    const [query, bytes] = [world.query(Point), world.snapshot()];
    let old;
    query.each((outer) => {
      query.each((inner) => expect({ ...inner }).toEqual(VALUES));
      expect(outer.x).toBe(3);
      world.defer(() => refusal(() => outer.x, "STALE_ACCESSOR"));
      old = outer;
    });
    world.restore(bytes);
    query.each((it) => it.self() && refusal(() => old.x, "STALE_ACCESSOR"));
  });

  test("removed values and accessors from uses may be kept", () => {
    const world = new World({ checks });
    const all = [1, 2, 3].map((x) => world.spawn(Point({ x })));
    const [reader, held] = [world.reader(removed(Point)), []];
    inSystem(world, { uses: { Point }, run: ({ Point }) => held.push(...all.map(Point.at)) });
    for (const entity of all.slice(0, 2)) {
      world.despawn(entity);
      reader.each((last) => held.push(last));
    }
    expect(held.slice(2).map(({ x }) => x)).toEqual([3, 1, 2]);
    refusal(() => held[0].x, "DEAD_ENTITY");
  });

  test.each([
    "p=>keep(p)",
    "(p) => keep(() => p.x)",
    "(p) => { keep((a = p.x) => a) }",
    "(p) => { keep(function () { return p.x }) }",
    "(p) => { keep({ get x() { return p.x } }) }",
    "(p) => { keep({ if() { return p.x } }.if) }",
    "(p) => { keep({ if: keep }.if(p)) }",
    "(p) => { keep(new class { get x() { return p.x } }) }",
    "(p) => keep(p.self())",
    "(p) => keep(p.later())",
    "(p) => keep(p.valueOf())",
    '(p) => keep(p["self"]())',
    "(p) => keep(1 && p)",
    "(p) => keep(p ?? 1)",
    "(p) => keep(p || 1)",
    "(p) => { const q = p; keep(q) }",
    `(p) => \`\${void keep(p)}\``,
    "(p) => { /'/; keep(p); /'/ }",
    "(p) => { if (1) /'/.test(keep(p).x + /'/) }",
    "(p) => keep(\\u0070)",
    '(p) => eval("keep(p)")',
    "function () { keep(arguments[0]) }",
    "function (p) { with (p) keep(() => x) }",
    "(...all) => keep(all[0])",
    "(p, e, q = keep(p)) => {}",
    "(p = null) => keep(p)",
    "keep.bind(null)",
    "new Proxy(keep, {})",
  ])("%s is found out", (source) => {
    const world = new World({ checks });
    world.spawn(Point);
    world.query(Point).each(compile(source));
    const last = kept.pop();
    refusal(() => (typeof last === "function" ? last() : last.x), "STALE_ACCESSOR");
  });

  test("an async callback's accessor ends with the walk", async () => {
    const world = new World({ checks });
    world.spawn(Point);
    const source = "async (p) => { await 0; try { p.x } catch (error) { keep(error.code) } }";
    world.query(Point).each(compile(source));
    await 0;
    expect(kept.pop()).toBe("STALE_ACCESSOR");
  });

  // Only the safe accessor is given properties of its own.
  test.each([
    "(p) => { p.x += p.y / 2 }",
    "p=>{p.x=(p.y+1)/2}",
    "function move(p) { /* moves p */ keep('p'); // p\n p.x++ }",
    "({ x, y: top }) => keep(x + top)",
    "(p) => { const { x, y } = p; keep(x + y) }",
    "(p) => { if (p && p !== null) for (;;) { if (!p || p?.x >= 0) break } }",
    "(p) => { [1].forEach((it) => keep(it), p.x); switch (p.x) { case 0: if (p) { p.y++ } } }",
    "(p) => { try { keep(p.twice()) } catch (e) { p.x = e.p } }",
    "(_, b) => { b.heat[0] += b.items.length }",
    "({ [(0, 'each')](p) { p.x++ } }).each",
    "({ 'each'(p) { p.x++ } }).each",
    "() => {}",
  ])("%s gets the fast accessor", (source) => {
    const world = new World({ checks });
    world.spawn(Point, Bag);
    const [query, callback] = [world.query(optional(write(Point)), write(Bag)), compile(source)];
    const { defineProperty } = Object;
    let defined = 0;
    Object.defineProperty = (object, key, descriptor) => {
      if (key === "x" || key === "heat") defined++;
      return defineProperty(object, key, descriptor);
    };
    try {
      query.each(callback);
      expect(defined).toBe(0);
      for (let pass = 0; pass < 3; pass++) query.each(callback.bind(null));
      expect(defined).toBe(2);
    } finally {
      Object.defineProperty = defineProperty;
    }
  });
});

test("a replica's singleton can be copied", () => {
  const wind = new Replica([Wind]).singleton(Wind);
  expect([{ ...wind }, structuredClone(wind)]).toEqual(Array(2).fill({ x: 0, y: 0 }));
});

test.each([
  "(p) => { p.x[0] = 1 }",
  "(p) => { ++p.x[0] }",
  "(p) => { (p.x[0]) ||= 1 }",
  "(p) => { [, p.x[0]] = [1, 1] }",
  "(p) => { ({ a: p.x[0] } = { a: 1 }) }",
  "(p) => { for (p.x[0] of [1]); }",
  '(p) => { p.x["fill"](1) }',
  "(p) => { const a = p.x, b = a; b[0]++ }",
  "(p) => { const a = p.x; const b = a; keep(b).fill(1) }",
  "(p) => { const { x: a } = p; a[0]-- }",
  "({ x }) => { x.set([1]) }",
  "(p) => { keep(p).x[0] = 1 }",
  "(p, n, { entities }) => { entities[0] = 1 }",
  "(p, n, context) => { context.entities.fill(1) }",
  "(p, n, context) => { keep(context).entities.fill(1) }",
])("with checks, the write of %s is refused", (source) => {
  const world = new World({ checks: true });
  const entity = world.spawn(Point);
  const run = () =>
    world.runSystem(system({ name: "it", query: [Point], chunks: compile(source) }));
  expect(refusal(run, "SYSTEM_FAILED").cause.code).toBe("READ_ONLY");
  expect([world.query(Point).first, world.get(entity, Point.x)]).toEqual([entity, 0]);
});
