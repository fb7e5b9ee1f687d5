// Changes that a reader has not been given: those behind a throw, and those of disabled entities.
import {
  added,
  changed,
  component,
  includeDisabled,
  not,
  objectComponent,
  or,
  removed,
  singleton,
  sortBy,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { refusal } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

const Hp = component("Hp", { hp: t.i32() });
const Loose = component("Loose", { hp: t.i32() }, { storage: "sparse" });
const Seen = component("Seen", { times: t.i32() });
const Box = objectComponent("Box", ({ hp } = { hp: 0 }) => ({ hp }), {
  save: ({ hp }) => hp,
  load: (hp) => ({ hp }),
});
const [First, Last] = [tag("A"), tag("Z")];

/** The values that one walk gave before the one with `bad`, at which it threw. */
function read(reader, bad) {
  const seen = [];
  try {
    reader.each(({ hp }) => {
      if (hp === bad) throw new RangeError("bad row");
      seen.push(hp);
    });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return seen;
}

const touch = (world, entity, C) => world.markChanged(entity, C);
const CHANGES = {
  added: { terms: (C) => [added(C), C], cause: (w, e, C, hp) => w.add(e, C({ hp })) },
  changed: { terms: (C) => [changed(C), C], starts: true, cause: touch },
  removed: { terms: (C) => [removed(C)], starts: true, cause: (w, e, C) => w.remove(e, C) },
};
const CASES = Object.keys(CHANGES).flatMap((kind) =>
  Object.entries({ Hp, Loose, Box }).map(([name, C]) => [kind, name, C]),
);

describe.each(CASES)("%s(%s)", (kind, _, C) => {
  const { terms, starts, cause } = CHANGES[kind];
  const populate = (world) => [0, 1, 2, 3].map((hp) => world.spawn(...(starts ? [C({ hp })] : [])));
  const changeAll = (world, all) => {
    for (const [hp, entity] of all.entries()) cause(world, entity, C, hp);
  };
  function start(...more) {
    const world = new World();
    const [all, reader] = [populate(world), world.reader(...terms(C), ...more)];
    read(reader);
    return { world, all, reader };
  }
  function game(bad) {
    const [world, seen] = [new World(), []];
    function each({ hp }) {
      if (hp === bad) throw new RangeError("bad row");
      seen.push(hp);
    }
    world.addSystems(system({ name: "read", query: terms(C), each }));
    const all = populate(world);
    return { world, seen, all };
  }

  test("keeps what follows the row that threw", () => {
    const { world, all, reader } = start();
    changeAll(world, all);
    expect([read(reader, 1), reader.count]).toEqual([[0], 2]);
    expect([read(reader, 2), read(reader), read(reader)]).toEqual([[], [3], []]);
  });

  test("reports a disabled entity once it is enabled, and once only", () => {
    const { world, all, reader } = start();
    world.disable(all[1]);
    changeAll(world, all);
    world.disable(all[2]);
    expect([read(reader).sort(), read(reader), reader.count]).toEqual([[0, 3], [], 0]);
    world.enable(all[1]);
    world.disable(all[1]);
    world.enable(all[2]);
    expect([reader.count, reader.has(all[2]), read(reader), read(reader)]).toEqual([
      1,
      true,
      [2],
      [],
    ]);
    world.enable(all[1]);
    expect([read(reader, 1), read(reader)]).toEqual([[], []]);
    world.disable(all[2]);
    read(reader);
    world.enable(all[2]);
    expect(read(reader)).toEqual([]);
    checkInvariants(world);
  });

  test("with includeDisabled, reports it at once and not again", () => {
    const { world, all, reader } = start(includeDisabled());
    world.disable(all[1]);
    changeAll(world, all);
    expect(read(reader).sort()).toEqual([0, 1, 2, 3]);
    world.enable(all[1]);
    expect(read(reader)).toEqual([]);
  });

  test("what waits is in a snapshot", () => {
    const [ours, theirs] = [game(-1), game(-1)];
    const failing = game(0);
    for (const { world, all } of [ours, failing]) {
      if (kind === "changed" && world === failing.world)
        refusal(() => world.step(), "SYSTEM_FAILED");
      world.step();
      changeAll(world, all);
      world.disable(all[3]);
    }
    ours.world.step();
    refusal(() => failing.world.step(), "SYSTEM_FAILED");
    expect(failing.world.hash()).not.toBe(ours.world.hash());
    theirs.world.restore(failing.world.snapshot());
    expect(theirs.world.hash()).toBe(failing.world.hash());
    for (const { world, seen, all } of [theirs, failing]) {
      seen.length = 0;
      world.step();
      world.enable(all[3]);
      world.step();
      expect(seen).toEqual([1, 2, 3]);
    }
    expect(theirs.world.snapshot()).toEqual(failing.world.snapshot());
  });
});

const spawnFour = (world, ...more) => [0, 1, 2, 3].map((hp) => world.spawn(Hp({ hp }), ...more));

test("a first walk keeps what it did not reach, in sorted order too, and what is disabled", () => {
  const world = new World();
  const all = spawnFour(world);
  world.disable(all[0]);
  const reader = world.reader(added(Hp), Hp, sortBy(Hp.hp, "desc"));
  expect([read(reader, 2), read(reader), read(reader)]).toEqual([[3], [1], []]);
  world.enable(all[0]);
  expect(read(reader)).toEqual([0]);
});

test("kept removals come before later ones, and a disabled entity's death reports its own", () => {
  const world = new World();
  const [all, reader] = [spawnFour(world), world.reader(removed(Hp))];
  world.disable(all[3]);
  world.remove(all[3], Hp);
  world.despawnMany(all.slice(0, 3));
  expect(read(reader, 0)).toEqual([]);
  world.despawn(world.spawn(Hp({ hp: 9 })));
  expect(read(reader)).toEqual([1, 2, 9]);
  world.despawn(all[3]);
  expect([read(reader), read(reader)]).toEqual([[3], []]);
});

test("each term gets back only what it had", () => {
  const world = new World();
  const all = spawnFour(world, Seen);
  const reader = world.reader(Hp, or(changed(Hp), changed(Seen)), not(added(Seen)));
  read(reader);
  for (const entity of all) world.set(entity, Seen.times, 1);
  expect([read(reader, 1), read(reader)]).toEqual([[0], [2, 3]]);
});

test("a walk or a count inside the callback loses nothing, nor does disposing of the reader throw", () => {
  const world = new World();
  const [all, reader] = [spawnFour(world), world.reader(removed(Hp))];
  world.despawnMany(all);
  const nested = () => {
    expect([read(reader), reader.count]).toEqual([[], 0]);
    throw new RangeError("bad row");
  };
  expect(() => reader.each(nested)).toThrow(RangeError);
  expect(reader.count).toBe(3);
  expect(() => reader.each(() => reader.dispose() ?? JSON.parse("{"))).toThrow(SyntaxError);
});

test("chunks keeps the tables after the one that threw", () => {
  const world = new World();
  for (const [hp, tags] of [[First], [], [Last]].entries()) world.spawn(Hp({ hp }), ...tags);
  const [reader, seen] = [world.reader(added(Hp), Hp), []];
  expect(() => reader.chunks(({ hp }) => hp[0] === 1 && JSON.parse("{"))).toThrow(SyntaxError);
  for (let pass = 0; pass < 2; pass++) reader.chunks(({ hp }) => seen.push(hp[0]));
  expect(seen).toEqual([2]);
});

test("a singleton's change is kept whole", () => {
  const Wind = singleton("Wind", ["speed"]);
  const world = new World();
  spawnFour(world);
  const reader = world.reader(changed(Wind), Hp);
  read(reader);
  world.set(Wind.speed, 1);
  expect([read(reader, 1), read(reader), read(reader)]).toEqual([[0], [0, 1, 2, 3], []]);
});

test("a backend that fails keeps all the changes", () => {
  const [world, counts] = [new World(), []];
  spawnFour(world);
  function visit(chunks) {
    if (counts.push(chunks.length) === 1) throw new RangeError("no device");
  }
  world.schedule.attachBackend({
    name: "flaky",
    prepare: () => ({ run: (run) => run.walk(visit) }),
  });
  world.addSystems(system({ name: "read", query: [added(Hp), Hp], chunks() {} }));
  refusal(() => world.step(), "SYSTEM_FAILED");
  world.step();
  world.step();
  expect(counts).toEqual([1, 1, 0]);
});

test("a kernel gets the changes of an entity when it is enabled", () => {
  const world = new World();
  const [pooled] = spawnFour(world, Seen);
  const counting = (name, term) =>
    system({ name, query: [write(Seen), term], kernel: (seen) => seen.times++ });
  const query = [write(Seen), removed(Loose)];
  world.addSystems(
    counting("adds", added(Hp)),
    counting("changes", changed(Hp)),
    system({ name: "losses", query, kernel: (seen, last) => (seen.times += last.hp) }),
  );
  world.disable(pooled);
  world.add(pooled, Loose({ hp: 10 }));
  world.remove(pooled, Loose);
  world.step();
  expect(world.get(pooled, Seen.times)).toBe(0);
  world.enable(pooled);
  world.step();
  world.step();
  expect(world.get(pooled, Seen.times)).toBe(12);
});

test.each([
  ["whole tables", [Hp]],
  ["picked rows", [Hp, sortBy(Hp.hp)]],
])("a failed each over %s names its system and entity", (_, query) => {
  const world = new World();
  world.spawnMany(3000, Hp, First);
  const bad = world.spawnMany(3000, Hp)[2000];
  world.set(bad, Hp.hp, 1);
  const errorOf = (body) => {
    try {
      world.runSystem(system({ name: "frail", query, ...body }));
    } catch (error) {
      return [error.code, error.system, error.entity];
    }
  };
  const fail = () => JSON.parse("{");
  expect(errorOf({ each: (it) => it.hp === 1 && fail() })).toEqual(["SYSTEM_FAILED", "frail", bad]);
  for (const body of [{ run: fail }, { each: (_, context) => context.world.defer(fail) }])
    expect(errorOf(body)).toEqual(["SYSTEM_FAILED", "frail", undefined]);
});
