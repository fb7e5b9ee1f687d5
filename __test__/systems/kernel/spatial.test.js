import { component, Executor, not, sortBy, spatialIndex, system, t, tag, write } from "colonnade";
import { describe, expect, test } from "vitest";
import { refusal } from "../../support/fixtures.js";
import { onThreads, upTo } from "../../support/hosts.js";
import { fromSource } from "./harness.js";
import { Burn, expectSameWorld, freshWorld, refusalOf, Shout, Stats, Unit } from "./scene.js";
import { randomSceneKernel } from "./scene-generator.js";

const Flat = component("Flat", { x: t.f32(), y: t.f32() });
const Deep = component("Deep", { x: t.f64(), y: t.f64(), z: t.f64(), radius: t.f32() });
const more = {
  Flat,
  flat: spatialIndex("flat", { position: Flat, cellSize: 3 }),
  deep: spatialIndex("deep", { position: Deep, radius: Deep.radius, cellSize: 3 }),
};

function scatter(world) {
  const all = world.query(Unit).entities();
  const place = () => (world.random() - 0.5) * 2 * Math.sqrt(all.length);
  for (const entity of all) {
    world.add(entity, Flat({ x: Math.round(place()), y: world.random() < 0.03 ? NaN : place() }));
    world.add(entity, Deep({ x: place(), y: place(), z: place() / 8, radius: world.random() }));
  }
}

const body = (source) =>
  fromSource(`(u, pack, ctx) => {
    const { entity, flat, deep, Flat, Stats, Shout, random } = ctx;
    const { x, y } = Flat.at(entity);
    ${source}
  }`);

describe.each(
  onThreads([
    [1, 120],
    [4, 1500],
  ]),
)("on %i threads, a search in a kernel equals one in `each`", (threads, count) => {
  const executor = new Executor({ threads });
  test.each([
    "for (const e of flat.within(x, y, 4, { except: entity })) u.n = u.n / 2 + Flat.at(e).x",
    "for (const e of deep.within(x, y, 0, u.small)) if (Stats.has(e)) Shout.emit({ by: e }); else break",
    "const { within } = flat, near = within(x, y, 3), far = within(y, x, 5); u.small = far.length; if (near.length) u.friend = near[near.length - 1]",
    "for (const a of flat.within(x, y, 2)) for (const b of flat.within(Flat.at(a).x, y, 2, { except: a })) { if (b === u.friend) return; u.n = u.n / 3 + (b % 7) }",
    "let best = 0; for (const e of flat.within(x, y, 5, { where: (e) => Stats.has(e) && Stats.at(e).power > best })) u.n += best = Stats.at(e).power",
    "for (const e of u.flag ? flat.within(x, y, 3) : deep.within(x, y, 1, 3, { where: () => random() < 0.5 })) u.n = u.n / 2 + (e % 5)",
    "u.n = flat.count(x, y, u.small, { except: u.friend }); u.small = deep.count(x, y, 0, 4, { where: Stats.has })",
    "u.friend = flat.nearest(x, y, 2, { except: entity, where: undefined }); u.pals[0] = deep.nearest(x, y, 0, 1)",
    "u.friend = flat.nearest(x, y, Infinity, { where: (e) => (u.n++, e % 50 === 0) })",
    "u.friend = flat.nearest(x, y, 6, { where: () => false }) ?? flat.nearest(0, 0, 6, { where: () => true })",
    "const hit = deep.raycast(x, y, 0, u.small, 1, 0, 30, { except: entity }); u.friend = hit?.entity ?? null; u.n = hit?.distance ?? -1",
    "for (let i = 1; i < 4; i++) { const hit = deep.raycast(x, y, 0, i, -1, 0, 50, { where: (e) => !Stats.has(e) }); if (hit) { u.n = hit.distance; if (random() < 0.1) ctx.despawn(hit.entity); break } }",
    "const hit = flat.raycast(x, y, 0, 1, 9, { except: entity }); if (hit !== null) u.n = hit.distance",
    "for (const e of flat.within(x, y, 6, { limit: 3 })) u.n = u.n / 2 + Flat.at(e).x; u.small = deep.count(x, y, 0, 9, { limit: u.small & 7 })",
    "for (const e of flat.within(x, y, 6, { limit: 2, where: (e) => (u.n++, Stats.has(e)) })) u.small++",
    "u.small = flat.count(x, y, 5, { limit: 0 }) + flat.count(x, y, 5, { limit: Infinity }) + flat.count(x, y, 5, { limit: undefined })",
  ])("%s", (source) => {
    const run = expectSameWorld(body(source), { more, prepare: scatter, executor, count });
    expect(run.faulted).toBe(false);
    expect(run.explanation.vectorized).toBe(true);
  });
});

test.each(
  onThreads([
    [1, 60, 50],
    [4, 600, 8],
  ]),
)(
  "random kernels that search leave the world that `each` does, on %i threads",
  (threads, count, cases) => {
    const executor = new Executor({ threads });
    const runs = Array.from({ length: cases }, (_, seed) => {
      const { kernel, oracle } = randomSceneKernel(seed, true);
      const run = expectSameWorld(kernel, {
        oracle,
        seed,
        more,
        prepare: scatter,
        executor,
        count,
      });
      return { ...run, searches: /ctx\.(flat|deep)/.test(kernel) };
    });
    const searching = runs.filter((run) => run.searches && run.explanation.vectorized);
    expect(searching.length).toBeGreaterThan(cases / 3);
  },
);

test.each(onThreads([1, 4]))(
  "a large table, whose rows are taken in the grid's order, gives the same on %i threads",
  (threads) => {
    const kernel = body(`
    for (const e of flat.within(x, y, 3, { except: entity })) {
      if (Stats.has(e)) u.n = u.n / 2 + Stats.at(e).power;
      if (random() < 0.01) Shout.emit({ by: e });
    }
    if (random() < 0.05) (ctx.tick === 0 ? ctx.disable : ctx.despawn)(entity);
    if (ctx.tick === 1) ctx.enable(u.friend ?? entity);
    u.small = Stats.at(entity).rank;`);
    const executor = new Executor({ threads });
    const run = expectSameWorld(kernel, {
      more,
      prepare: scatter,
      executor,
      count: 14_000,
      ticks: 3,
    });
    expect(run.faulted).toBe(true);
  },
);

test("of the rows that fault in the grid's order, the table's first is named", () => {
  const world = freshWorld();
  const Seen = component("Seen", { count: t.u8() });
  const entities = world.spawnMany(5000, Flat, Seen);
  world.scatter(
    entities,
    Flat.x,
    Array.from(entities, (_, row) => -row),
  );
  const subject = system({
    name: "subject",
    query: [Flat, write(Seen)],
    uses: { flat: more.flat, Stats },
    kernel(p, seen, { entity, flat, Stats }) {
      seen.count += flat.count(p.x, p.y, 1);
      if (p.x <= -7) seen.count = Stats.at(entity).rank;
    },
  });
  refusal(() => world.runSystem(subject), "KERNEL_FAULT", `entity ${entities[7]}:`);
  expect([...world.gather(entities, Seen.count)]).toEqual([2, ...Array(4998).fill(3), 2]);
});

test.each([
  "for (const e of flat.within(x, y, 4)) if (Stats.has(e)) u.n = u.n / 2 + Stats.at(e).power + Stats.at(e).pair[1]",
  "for (const e of deep.within(x, y, 0, 5, { where: (e) => Flat.at(e).x > x })) for (const f of flat.within(Flat.at(e).x, y, 2)) u.n = u.n / 2 + Flat.at(f).x + Flat.at(e).x + (f % 3)",
])("a few rows that search a large grid read the same: %s", (source) => {
  const Few = tag("Few");
  const prepare = (world) => {
    scatter(world);
    world.addMany(world.query(Unit).entities().slice(0, 30), Few);
  };
  const run = expectSameWorld(body(source), { more, prepare, terms: [Few], count: 600 });
  expect(run.faulted).toBe(false);
});

test.each([
  ["flat.within(x, y, 0, 1)", "needs an object literal"],
  ["deep.count(x, y, 1)", "in 3 dimensions takes 4 numbers"],
  ["flat.nearest(x, y, 1, { expect: entity })", "no option `expect`"],
  ["flat.pairs(1)", "`flat` has no `pairs` in a kernel"],
  ["let last; while (u.n--) last = flat.within(x, u.n, 1)", "outlives its round"],
])("%s is refused", (source, message) => {
  expect(refusalOf(body(source), more)).toContain(message);
});

test.each(["kernel", "each"])(
  "%s sees an index as the system before left it, whatever it moves itself",
  (kind) => {
    const world = freshWorld();
    const Seen = component("Seen", { count: t.u8() });
    const entities = [0, 10, 20].map((x) => world.spawn(Flat({ x }), Seen));
    const gather = system({
      name: "gather",
      query: [write(Flat)],
      kernel(p) {
        p.x = 0;
      },
    });
    const flee = system({
      name: "flee",
      query: [write(Flat), write(Seen)],
      uses: { flat: more.flat },
      [kind](p, seen, { flat }) {
        p.x = 100;
        seen.count += flat.count(0, 0, 1);
      },
    });
    world.addSystems(gather, flee);
    world.step();
    world.step();
    expect([...world.gather(entities, Seen.count)]).toEqual([6, 6, 6]);
    expect(world.spatial(more.flat).count(100, 0, 1)).toBe(3);
  },
);

test.each([
  ["in the grid's order", []],
  ["sorted", [sortBy(Flat.x)]],
  ["picked", [not(Burn)]],
])("rows too wide to copy run where they are, %s", (_, terms) => {
  const Wide = component("Wide", { cells: t.buffer(t.f32(), 200) });
  const hashAfter = (kind) => {
    const world = freshWorld({ executor: new Executor({ threads: upTo(3) }) });
    const reader = world.reader(Shout);
    for (const entity of world.spawnMany(4200, Wide)) {
      world.add(entity, Flat({ x: world.random() * 60, y: world.random() * 60 }));
      if (world.random() < 0.1) world.add(entity, Burn);
    }
    const count = (wide, p, { entity, flat, Shout }) => {
      const near = flat.count(p.x, p.y, 2);
      wide.cells[near] += p.x;
      if (near > 20) Shout.emit({ by: entity });
    };
    const query = [write(Wide), Flat, ...terms];
    const uses = { flat: more.flat, Shout };
    world.runSystem(system({ name: "count", query, uses, [kind]: count }));
    const shouts = [];
    reader.each(({ by }) => shouts.push(by));
    expect(shouts).not.toEqual([]);
    return [world.hash(), shouts];
  };
  expect(hashAfter("kernel")).toEqual(hashAfter("each"));
});
