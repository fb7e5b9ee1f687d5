import {
  ChildOf,
  component,
  Executor,
  query,
  reader,
  resource,
  system,
  t,
  template,
  World,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { refusal } from "../../support/fixtures.js";
import { onThreads } from "../../support/hosts.js";
import { fromSource } from "./harness.js";
import {
  expectSameWorld,
  freshWorld,
  Ping,
  Rules,
  refusalOf,
  Shout,
  Stats,
  Unit,
} from "./scene.js";

const body = (source) => fromSource(`(u, pack, ctx) => { ${source} }`);
const Value = component("Value", { n: t.f64() });
const Copy = component("Copy", { n: t.f64(), of: t.ref() });

describe("a kernel equals `each`, without a fault and vectorised", () => {
  test.each([
    "if (ctx.random() < 0.05) ctx.despawn(ctx.entity)",
    "u.mood = u.mood === 'calm' ? `wild` : ctx.Rules.mood; u.flag = !u.mood",
    "u.gear = u.gear === 5 ? 2.5 : -1; u.n = u.gear * 2",
    "const [a, , c] = u.trio; u.trio = [c, u.trio[1], a]",
    "const { trio } = u; trio[0]++; u.n = u.trio[0]; trio[0] = 0.1; u.n += trio[0]",
    "if (pack) pack.slots = [1, 2.9, -3, 2 ** 32 + 4]",
    "let last; for (last of ctx.primes) u.n += last; u.small = last ?? 0",
    "outer: for (const a of u.bins) for (var b of ctx.curve) { if (a > b) continue outer; u.n += b }",
    "for (const [a, b] of [[1, 2], [u.n, 4]]) u.n += a * b",
    "const [a, b] = u.pals.length ? [u.pals[0], u.pals[1]] : []; if (ctx.Stats.has(a) && ctx.Stats.has(b)) { const [p, q] = [ctx.Stats.at(a), ctx.Stats.at(b)]; u.n = p.power - q.power }",
    "let best = null; for (const pal of u.pals) if (ctx.Stats.has(pal)) { const it = ctx.Stats.at(pal); if (!best || it.power > best.power) best = it } u.n = best?.doubled() ?? -1",
    "const { spawn } = ctx.Spark; if (u.flag) spawn(); else spawn({ Burn: {}, Stats: { pair: ctx.Stats.has(ctx.entity) ? ctx.Stats.at(ctx.entity).pair : [1, 2] } })",
    "for (let i = 0; i < u.small; i++) ctx.Shout.emit({ by: ctx.entity, volume: i, mood: undefined })",
    "u.grow(); u.small = u.grow(2)",
  ])("%s", (source) => {
    expect(expectSameWorld(body(source))).toMatchObject({
      faulted: false,
      explanation: { vectorized: true },
    });
  });
});

test.each([
  ["ctx.Unit.at(u.friend).n", "this kernel writes Unit", { Unit }],
  ["ctx.Stats.at(ctx.entity).power = 1", "can only read Stats through `uses`"],
  ["ctx.Rules.odds[0] = 1", "can only read Rules through `uses`"],
  ["ctx.primes[0] = 1", "only to a tuple or a buffer"],
  ["u.mood = 'sad'", 'is given "sad": use one of "calm", "wary", "wild"'],
  ["u.gear = 4", "use one of 5, -1, 2.5"],
  ["u.friend = true", "holds an entity or null"],
  ["u.flag = u.mood < 'wild'", "no strings but the members of enums"],
  ["u.flag = u.label === ''", "Unit.label is a t.string"],
  ["u.trio = [1, 2]", "Unit.trio holds 3 elements"],
  ["ctx.Stats.add(ctx.entity, { powre: 1 })", "Stats has no field `powre`"],
  ["ctx.Shout.emit(u)", "needs an object literal"],
  ["ctx.Spark.spawn({ Unit: {} })", "the template has no `Unit`"],
  ["ctx.Shout.each(() => {})", "`Shout` has no `each` in a kernel: use one of `emit`"],
  ["ctx.rules.gravity", "`rules` is write(Rules)", { rules: write(Rules) }],
  ["ctx.shouts.each", "`shouts` is a reader", { shouts: reader(Shout) }],
  ["ctx.units.count", "`units` is a query", { units: query(Unit) }],
  ["ctx.Clock.now", "`Clock` is a resource", { Clock: resource("Clock") }],
])("%s is refused", (source, message, more) => {
  expect(refusalOf(body(source), more)).toContain(message);
});

describe("a fault stops only its row, and the effects before it stay", () => {
  test.each([
    ["ctx.Value.at(c.of).n", "has no Value"],
    ["ctx.Value.at(ctx.dead).n", "is not alive"],
    ["ctx.Value.at(-1.5).n", "is not alive"],
    ["ctx.Value.at(2 ** 53 - 1).n", "is not alive"],
    ["ctx.list[c.n + 1]", "whole number below 2"],
    ["ctx.list[c.n / 2]", "whole number below 2"],
    ["ctx.list[-c.n]", "whole number below 2"],
    ["ctx.list[c.n * 2 ** 32]", "whole number below 2"],
  ])("%s", (source, message) => {
    const world = freshWorld();
    const dead = world.spawn(Value);
    world.despawn(dead);
    const bare = world.spawn();
    const entities = [0, 0, 1, 0, 1, 0].map((n) => world.spawn(Copy({ n, of: bare })));
    const pings = world.reader(Ping);
    const kernel = fromSource(
      `(c, ctx) => { ctx.Ping.emit(); c.n = c.n ? ${source} : 7; ctx.Ping.emit() }`,
    );
    world.addSystems(
      system({
        name: "risky",
        query: [write(Copy)],
        uses: { Value, Ping, dead, list: [4, 5] },
        kernel,
      }),
    );
    const error = refusal(() => world.step(), "KERNEL_FAULT", message);
    expect(error.message).toContain(`entity ${entities[2]}`);
    expect(entities.map((it) => world.get(it, Copy.n))).toEqual([7, 7, 1, 7, 1, 7]);
    let count = 0;
    pings.each(() => count++);
    expect(count).toBe(10);
  });
});

test.each(onThreads([1, 4]))(
  "a kernel sees other rows as whole systems leave them, on %i threads",
  (threads) => {
    const world = freshWorld({ executor: new Executor({ threads }) });
    const entities = world.spawnMany(20_000, Value, Copy);
    world.scatter(entities, Copy.of, entities.slice().reverse());
    const count = (name) => system({ name, query: [write(Value)], kernel: (v) => void v.n++ });
    const look = system({
      name: "look",
      query: [write(Copy)],
      uses: { Value },
      kernel(c, { Value }) {
        if (Value.has(c.of)) c.n += Value.at(c.of).n;
      },
    });
    world.addSystems(count("before"), look, count("after"));
    for (let tick = 0; tick < 3; tick++) world.step();
    expect(new Set(world.gather(entities, Copy.n))).toEqual(new Set([1 + 3 + 5]));
  },
);

test("the next kernel sees a kernel's effects, cascades included", () => {
  const world = freshWorld();
  const parent = world.spawn(Value);
  const child = world.spawn(Copy, ChildOf(parent));
  world.addSystems(
    system({
      name: "replace",
      query: [Value],
      uses: { Fresh: template(Copy({ n: 1 })) },
      kernel(_, { Fresh, despawn, entity }) {
        despawn(entity);
        Fresh.spawn();
      },
    }),
    system({ name: "count", query: [write(Copy)], kernel: (c) => void c.n++ }),
  );
  world.step();
  expect(world.isAlive(child)).toBe(false);
  expect(Array.from(world.query(Copy), (it) => world.get(it, Copy.n))).toEqual([2]);
});

test.each(["kernel", "each"])("a limit that a spawn in %s meets fails the system", (kind) => {
  const world = freshWorld({ maxEntities: 5 });
  world.spawnMany(3, Value);
  world.addSystems(
    system({
      name: "breed",
      query: [Value],
      uses: { Fresh: template(Copy) },
      [kind]: (_, { Fresh }) => Fresh.spawn(),
    }),
  );
  expect(refusal(() => world.step(), "SYSTEM_FAILED").cause.code).toBe("ENTITY_LIMIT");
  expect(world.query(Copy).count).toBe(2);
});

describe("random numbers", () => {
  function draws({ seed = 1, name = "draw", ticks = 1, kind = "kernel", precision } = {}) {
    const world = freshWorld({ seed });
    const entities = world.spawnMany(4000, Value);
    const draw = (v, { random }) => {
      v.n = random();
    };
    world.addSystems(system({ name, query: [write(Value)], precision, [kind]: draw }));
    for (let tick = 0; tick < ticks; tick++) world.step();
    return Array.from(world.gather(entities, Value.n));
  }

  test("are spread evenly", () => {
    const buckets = Array(10).fill(0);
    for (const number of draws()) buckets[Math.floor(number * 10)]++;
    expect(buckets).toHaveLength(10);
    for (const count of buckets) expect(Math.abs(count - 400)).toBeLessThan(80);
  });

  test("differ by seed, name, tick and entity", () => {
    const variations = [
      {},
      { seed: 2 },
      { seed: 2 ** 32 + 1 },
      { seed: -1 },
      { name: "other" },
      { ticks: 2 },
    ];
    expect(new Set(variations.flatMap(draws)).size).toBe(4000 * variations.length);
  });

  test.each([0, -5, -(2 ** 40) - 1, Number.MAX_SAFE_INTEGER])(
    "are the same in every body with seed %i",
    (seed) => {
      expect(draws({ seed, kind: "each" })).toEqual(draws({ seed }));
      expect(draws({ seed, precision: "f32" })).toEqual(draws({ seed }));
    },
  );

  test("of the world follow its seed", () => {
    const take = (seed) => {
      const world = freshWorld({ seed });
      const first = [world.random(), world.random()];
      world.step();
      return [...first, world.random()];
    };
    expect(take(1)).toEqual(take(1));
    expect(new Set([...take(1), ...take(2)]).size).toBe(6);
    refusal(() => new World({ seed: 0.5 }), "INVALID_ARGUMENT", "seed");
  });
});

describe("a JavaScript body", () => {
  test("writes, reads events, and has queries and resources", () => {
    const world = freshWorld();
    const Log = resource("Log");
    const target = world.spawn(Stats);
    world.addSystems(
      system({
        name: "listen",
        uses: {
          Log,
          shouts: reader(Shout),
          all: query(Stats),
          stats: write(Stats),
          rules: write(Rules),
        },
        run({ Log, shouts, all, stats, rules }) {
          shouts.each(({ by, volume }) => {
            stats.at(by).power += volume;
            rules.gravity++;
          });
          Log.push(all.count);
        },
      }),
    );
    const logs = [[], []];
    world.emit(Shout, { by: target, volume: 2 });
    for (const log of logs) {
      world.setResource(Log, log);
      world.step();
      world.spawn(Stats);
    }
    expect(logs).toEqual([[1], [2]]);
    expect([world.get(target, Stats.power), world.singleton(Rules).gravity]).toEqual([2, 1]);
  });

  test.each([
    [{ Rules }, ({ Rules }) => Rules.gravity++, "READ_ONLY"],
    [{ Stats }, ({ Stats, world }) => Stats.at(world.spawn(Value)), "MISSING_COMPONENT"],
    [{ Fresh: template(Value) }, ({ Fresh }) => Fresh.spawn({ Stats: {} }), "INVALID_ARGUMENT"],
  ])("is refused what it did not ask for (%#)", (uses, run, code) => {
    const world = freshWorld();
    world.addSystems(system({ name: "greedy", uses, run }));
    expect(refusal(() => world.step(), "SYSTEM_FAILED").cause.code).toBe(code);
  });
});

test.each(["kernel", "each"])("a list in %s is fixed when the system is added", (kind) => {
  const world = freshWorld();
  const entity = world.spawn(Value);
  const [list, typed] = [[1], Int8Array.of(2)];
  const sum = (v, { list, typed }) => {
    v.n = list[0] + typed[0];
  };
  world.addSystems(
    system({ name: "sum", query: [write(Value)], uses: { list, typed }, [kind]: sum }),
  );
  list[0] = typed[0] = 50;
  world.step();
  expect(world.get(entity, Value.n)).toBe(3);
});
