import {
  accumulate,
  component,
  history,
  objectComponent,
  optional,
  removed,
  singleton,
  system,
  tag,
  World,
} from "colonnade";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Health, Position, refusal } from "../support/fixtures.js";

const Shield = component("Shield", ["now"], { storage: "sparse" });
const Enemy = tag("Enemy");
const saving = { save: (it) => it, load: (it) => it };
const [Mesh, Sound] = ["Mesh", "Sound"].map((name) =>
  objectComponent(name, (now) => ({ now }), saving),
);
const KINDS = [Health, Shield, Mesh, Sound];
const bundleOf = (kind, now) => (kind === Mesh || kind === Sound ? kind(now) : kind({ now }));

function read(reader) {
  const [count, seen] = [reader.count, new Map()];
  reader.each((...given) =>
    seen.set(
      given.pop(),
      given.map((it) => it?.now ?? null),
    ),
  );
  expect(seen.size).toBe(count);
  return seen;
}

test("a reader of several removals sees what one reader for each does", () => {
  const terms = fc.uniqueArray(fc.tuple(fc.constantFrom(...KINDS), fc.boolean()), {
    minLength: 1,
    selector: ([it]) => it,
  });
  const call = fc.constantFrom("add", "remove", "remove", "despawn", "disable", "enable", "read");
  const steps = fc.array(fc.tuple(call, fc.nat(5), fc.constantFrom(...KINDS), fc.nat(99)), {
    size: "medium",
  });
  const property = fc.property(terms, steps, (terms, steps) => {
    const world = new World();
    const spawn = (now) => world.spawn(...KINDS.map((it) => bundleOf(it, now)));
    const all = [0, 1, 2, 3, 4, 5].map(spawn);
    const together = world.reader(
      ...terms.map(([it, isOptional]) => (isOptional ? optional(removed(it)) : removed(it))),
    );
    const apart = terms.map(([it]) => world.reader(removed(it)));
    for (const [call, at, kind, now] of [...steps, ["read"]]) {
      if (call === "read") {
        const each = apart.map(read);
        const losers = [...new Set(each.flatMap((it) => [...it.keys()]))];
        const wanted = losers.filter((it) =>
          terms.every(([, isOptional], at) => isOptional || each[at].has(it)),
        );
        expect(read(together)).toEqual(
          new Map(wanted.map((it) => [it, each.map((seen) => seen.get(it)?.[0] ?? null)])),
        );
      } else if (!world.isAlive(all[at])) all[at] = spawn(now);
      else if (call === "add") world.add(all[at], bundleOf(kind, now));
      else if (call === "remove") world.remove(all[at], kind);
      else world[call](all[at]);
    }
    world.dispose();
  });
  fc.assert(property, { seed: 3, numRuns: 150 });
});

test.each(["kernel", "each"])(
  "a system's %s gets a despawned entity's components, also after a restore or a rollback",
  (kind) => {
    const Sum = singleton("Sum", ["x"]);
    const loot = system({
      name: "loot",
      query: [removed(Enemy), removed(Position), optional(removed(Health))],
      uses: { sum: accumulate(Sum.x) },
      [kind]: (p, health, { sum }) => {
        sum(p.x + (health === null ? 0 : health.now));
      },
    });
    const [world, other] = [new World(), new World()];
    for (const it of [world, other]) it.addSystems(loot);
    world.despawnMany([
      world.spawn(Position({ x: 5000 }), Health),
      world.spawn(Enemy, Position({ x: 1 })),
      world.spawn(Enemy, Position({ x: 20 }), Health({ now: 300 })),
    ]);
    other.restore(world.snapshot());
    const past = history(world, { ticks: 2 });
    world.step();
    past.rollback(0);
    for (const it of [world, other]) it.step();
    expect([world.get(Sum.x), other.hash()]).toEqual([321, world.hash()]);
  },
);

test("the rows after one that throws wait with all their values", () => {
  const world = new World();
  const reader = world.reader(removed(Health), optional(removed(Mesh)));
  world.despawnMany(
    [1, 2, 3].map((now) => world.spawn(Health({ now }), ...(now === 2 ? [] : [Mesh(now)]))),
  );
  expect(() => reader.each(() => JSON.parse("{"))).toThrow(SyntaxError);
  expect([...read(reader).values()]).toEqual([
    [2, null],
    [3, 3],
  ]);
});

test("a term that overflows costs the others nothing, and none may stand twice", () => {
  const world = new World({ retention: 4 });
  const reader = world.reader(removed(Health), optional(removed(Shield)));
  world.despawn(world.spawn(Health({ now: 7 })));
  world.despawnMany(world.spawnMany(9, Shield));
  refusal(() => reader.each(() => {}), "READER_OVERFLOW", /Shield/);
  expect([...read(reader).values()]).toEqual([[7, null]]);
  refusal(() => world.reader(removed(Health), optional(removed(Health))), "INVALID_QUERY", /twice/);
  refusal(() => world.query(optional(removed(Health))), "INVALID_QUERY", /reader/);
});
