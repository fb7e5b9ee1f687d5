import { readFileSync } from "node:fs";
import {
  ChildOf,
  component,
  history,
  objectComponent,
  record,
  relation,
  replay,
  system,
  t,
  tag,
  World,
} from "colonnade";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Game } from "../../net/support.js";
import { refusal } from "../../support/fixtures.js";
import { checkInvariants } from "../../support/invariants.js";
import {
  Bag,
  Cursed,
  Hands,
  HELD,
  newWorld,
  Owes,
  Sprite,
  STATS,
  Stats,
  spawnHero,
} from "./game.js";

const FIXTURE = JSON.parse(
  readFileSync(new URL("fixtures/entities-1.json", import.meta.url), "utf8"),
);
const throughJson = (data) => JSON.parse(JSON.stringify(data));
const written = (entities, rest) => ({
  format: "colonnade/entities",
  version: 1,
  entities,
  ...rest,
});
const one = (components, rest) => written([{ id: "a", components }], rest);

function expectHero(world, hero) {
  const [sword, ring] = world.sources(hero, ChildOf);
  expect(world.get(hero, Stats)).toEqual(STATS);
  expect(world.get(hero, Bag).held).toStrictEqual(HELD);
  expect(world.get(hero, Hands)).toEqual({ main: sword, spare: [null, ring] });
  expect([...world.targets(hero, Owes)]).toEqual([ring, hero]);
  expect(world.get(hero, Owes(ring)).gold).toBe(3);
  expect([world.has(hero, Sprite), world.has(hero, ChildOf), world.has(ring, Cursed)]).toEqual([
    false,
    false,
    true,
  ]);
  expect(Array.from(world.sources(sword, ChildOf), (it) => world.isDisabled(it))).toEqual([true]);
}

test("the fixture of version 1 imports, and is what an export gives", () => {
  const [from, to] = [newWorld(), newWorld()];
  const [hero, ...rest] = to.importEntities(FIXTURE);
  expectHero(to, hero);
  expect([rest, to.entityCount]).toEqual([[], 4]);
  expect(from.exportEntities([spawnHero(from)])).toStrictEqual(FIXTURE);
});

test("an export changes nothing, and each import makes entities of its own", () => {
  const world = newWorld();
  const original = spawnHero(world);
  const hash = world.hash();
  const data = world.exportEntities(world.query(Stats));
  expect(world.hash()).toBe(hash);
  const [[first], [second]] = [world.importEntities(data), world.importEntities(data)];
  for (const hero of [first, second]) expectHero(world, hero);
  world.get(first, Bag).held.items.length = 0;
  expect([world.get(second, Bag).held, world.get(original, Bag).held, data]).toEqual([
    HELD,
    HELD,
    FIXTURE,
  ]);
});

test("any forest with links comes back as it was, in the order that was asked for", () => {
  const node = fc.record({
    parent: fc.option(fc.nat()),
    friend: fc.nat(),
    speed: fc.float(),
    luck: fc.double(),
  });
  const property = fc.property(
    fc.array(node, { minLength: 1 }),
    fc.array(fc.nat()),
    (nodes, picks) => {
      const [from, to] = [newWorld(), newWorld()];
      const all = from.spawnMany(nodes.length, Stats);
      for (const [at, { parent, friend, ...values }] of [...nodes.entries()].reverse()) {
        from.add(all[at], Stats(values), Hands({ main: all[friend % all.length] }));
        if (at > 0 && parent !== null) from.add(all[at], ChildOf(all[parent % at]));
      }
      const asked = picks.map((it) => all[it % all.length]);
      const data = throughJson(from.exportEntities(asked));
      const made = to.importEntities(data);
      const treeOf = (world) => (root) =>
        [root, ...world.descendants(root, ChildOf)].map((it) => world.get(it, Stats));
      expect([...made].map(treeOf(to))).toEqual(asked.map(treeOf(from)));
      expect(to.exportEntities(made)).toEqual(data);
      checkInvariants(to);
      for (const world of [from, to]) world.dispose();
    },
  );
  fc.assert(property, { seed: 5, numRuns: 60 });
});

test("data that is written by hand needs no types, roots or order", () => {
  const world = newWorld();
  const [ship, rock] = world.importEntities(
    written([
      {
        id: 1,
        components: { ChildOf: "ship", Stats: { speed: 0.1, rank: "Major" }, Owes: ["ship"] },
      },
      { id: "ship", components: { Hands: { main: "1" }, Bag: { items: ["rope"] } } },
      {},
    ]),
  );
  const gun = world.get(ship, Hands.main);
  expect(world.get(gun, Stats)).toMatchObject({ speed: Math.fround(0.1), rank: 20, level: 1 });
  expect([world.target(gun, ChildOf), world.get(gun, Owes(ship)).gold]).toEqual([ship, 0]);
  expect([world.get(ship, Bag).held, world.components(rock)]).toEqual([{ items: ["rope"] }, []]);
});

const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
const AT = "data.entities[0].components";

test.each([
  [JSON.stringify(one({})), "INVALID_VALUE", "data must be an object, as JSON.parse gives"],
  [[], "INVALID_VALUE", "data must be an object"],
  [{ entities: [] }, "INVALID_VALUE", "data.format"],
  [written([], { version: 2, more: 1 }), "NEWER_FORMAT", "data.version"],
  [written([], { version: "1" }), "INVALID_VALUE", "data.version"],
  [written(undefined), "INVALID_VALUE", "data.entities must be a list"],
  [written([{}, null]), "INVALID_VALUE", "data.entities[1] must be an object"],
  [written([{ Stats: {} }]), "INVALID_VALUE", "data.entities[0].Stats is unknown"],
  [written([{ id: 1 }, { id: "1" }]), "INVALID_VALUE", "data.entities[1].id"],
  [written([{ disabled: "no" }]), "INVALID_VALUE", "data.entities[0].disabled"],
  [one({}, { roots: ["b"] }), "INVALID_VALUE", "data.roots[0]"],
  [one({ "No such": {} }), "SNAPSHOT_MISMATCH", `${AT}["No such"]`],
  [one({ "colonnade:space": {} }), "SNAPSHOT_MISMATCH", "is unknown to this world"],
  [one({ Cursed: false }), "INVALID_VALUE", `${AT}.Cursed must be an object`],
  [one({ Stats: { sped: 1 } }), "SNAPSHOT_MISMATCH", `${AT}.Stats.sped`],
  [
    JSON.parse(JSON.stringify(one({ Stats: { P: 1 } })).replace('"P"', '"__proto__"')),
    "SNAPSHOT_MISMATCH",
    `${AT}.Stats.__proto__`,
  ],
  ...[
    { speed: "1.5" },
    { speed: null },
    { speed: 1e40 },
    { level: 256 },
    { level: "NaN" },
    { rank: "major" },
    { place: [1] },
    { name: "x".repeat(17) },
  ].map((values) => [
    one({ Stats: values }),
    "INVALID_VALUE",
    `${AT}.Stats.${Object.keys(values)[0]} must be`,
  ]),
  [one({ Stats: { seal: [1, -1] } }), "INVALID_VALUE", `${AT}.Stats.seal[1]`],
  [one({ Hands: { spare: ["a", 2 ** 24] } }), "INVALID_VALUE", `${AT}.Hands.spare[1]`],
  [one({ Owes: [{ target: "b" }] }), "INVALID_VALUE", `${AT}.Owes[0].target`],
  [one({ Owes: [{ target: "a", gold: 1 }] }), "INVALID_VALUE", `${AT}.Owes[0].gold is unknown`],
  [one({ Owes: ["a", "a"] }), "INVALID_VALUE", "each target stands once"],
  [one({ ChildOf: ["a", "a"] }), "INVALID_VALUE", "ChildOf is exclusive"],
  [one({ ChildOf: "a" }), "RELATION_CYCLE", `${AT}.ChildOf`],
  [one({ Bag: { a: { $: ["Sett"] } } }), "INVALID_VALUE", `${AT}.Bag.a.$`],
  [one({ Bag: nested(10_000) }), "INVALID_VALUE", "nested at most 200 deep"],
  [one({ Sprite: {} }), "SNAPSHOT_MISMATCH", "has no load"],
  [
    one({ Stats: {} }, { definitions: { Stats: { version: 3 } } }),
    "SNAPSHOT_MISMATCH",
    "run the newer code",
  ],
  [
    one({ Stats: {} }, { definitions: { Stats: { kind: "object" } } }),
    "SNAPSHOT_MISMATCH",
    "data.definitions.Stats",
  ],
  [
    one({ Stats: {} }, { definitions: { Stats: { fields: { luck: "real" } } } }),
    "INVALID_VALUE",
    "data.definitions.Stats.fields.luck",
  ],
])("bad data %# is refused with its path, and changes nothing", (data, code, message) => {
  const world = newWorld();
  const hash = world.hash();
  refusal(() => world.importEntities(data), code, message);
  expect(world.hash()).toBe(hash);
});

test("a limit refuses all of an import, and an export refuses what it cannot save", () => {
  const Big = component("Big", { cells: t.buffer(t.f64(), 4096) });
  const [few, small] = [newWorld({ maxEntities: 3 }), new World({ maxBytes: 500_000 })];
  small.register(Big);
  refusal(() => few.importEntities(FIXTURE), "ENTITY_LIMIT");
  refusal(
    () => small.importEntities(written(Array(50).fill({ components: { Big: {} } }))),
    "MEMORY_LIMIT",
  );
  expect([few.entityCount, small.entityCount]).toEqual([0, 0]);
  const entity = few.spawn(objectComponent("Socket", () => ({}))());
  refusal(() => few.exportEntities([entity]), "NOT_SAVABLE", /Socket/);
  few.query().each(() => refusal(() => few.exportEntities([few.spawn()]), "NOT_ALLOWED_NOW"));
  few.despawn(entity);
  refusal(() => few.exportEntities([entity]), "DEAD_ENTITY");
});

describe("migration", () => {
  const Old = component("Hp", { now: t.f64(), foe: t.ref(), kind: t.enum(["orc", "elf"]) });
  const Gone = tag("Gone");
  function oldData(now = 5) {
    const world = new World();
    const entity = world.spawn(Gone);
    world.add(entity, Old({ now, foe: entity, kind: "elf" }));
    return throughJson(world.exportEntities([entity]));
  }
  function into(definition, data, options) {
    const world = new World();
    world.register(definition);
    const [entity] = world.importEntities(data, options);
    return [world.get(entity, definition), entity];
  }

  test("rename and drop reach definitions, fields and members, with or without types", () => {
    const New = component("Life", {
      left: t.u8(),
      kind: t.enum(["fairy", "orc"]),
      max: t.u8().default(9),
    });
    const options = {
      drop: ["Gone", "Hp.foe"],
      rename: { Hp: "Life", "Hp.now": "left", "Hp.kind.elf": "fairy" },
    };
    for (const data of [oldData(), { ...oldData(), definitions: undefined }])
      expect(into(New, data, options)[0]).toEqual({ left: 5, kind: "fairy", max: 9 });
    refusal(
      () => into(New, oldData(0.5), options),
      "SNAPSHOT_MISMATCH",
      `${AT}.Hp.now: 0.5 would not survive`,
    );
    refusal(
      () => into(New, oldData(), { ...options, drop: ["Gone"] }),
      "SNAPSHOT_MISMATCH",
      `${AT}.Hp.foe`,
    );
  });

  test("migrate gets the old values, and may move a reference", () => {
    const migrate = ({ now, foe }, from) => ({
      left: Number.isNaN(now) ? 77 + from : now,
      foes: [foe],
    });
    const New = component(
      "Hp",
      { left: t.u8(), foes: t.array(t.ref(), 2) },
      { version: 1, migrate },
    );
    const [values, entity] = into(New, oldData(Number.NaN), { drop: ["Gone"] });
    expect(values).toEqual({ left: 77, foes: [entity] });
    refusal(() => into(New, oldData(300), { drop: ["Gone"] }), "INVALID_VALUE", `${AT}.Hp: `);
    refusal(() => into(New, one({ Hp: { left: 1 } })), "SNAPSHOT_MISMATCH", /give the version/);
    expect(
      into(New, one({ Hp: { left: 1 } }, { definitions: { Hp: { version: 1 } } }))[0].left,
    ).toBe(1);
  });

  test("objects and pairs migrate too, and may not write to the world", () => {
    const world = new World();
    const saving = { save: (it) => it, load: (it) => it, version: 1 };
    const Box = objectComponent("Box", () => ({}), { ...saving, migrate: (old) => ({ old }) });
    const Debt = relation("Debt", {
      fields: ["cents"],
      version: 1,
      migrate: ({ gold }) => ({ cents: gold * 100 }),
    });
    world.register(
      Box,
      Debt,
      objectComponent("Trap", () => ({}), { ...saving, load: () => world.spawn() }),
    );
    const definitions = { Box: { version: 0 }, Debt: { version: 0 } };
    const [entity] = world.importEntities(
      one({ Box: 4, Debt: { target: "a", values: { gold: 2 } } }, { definitions }),
    );
    expect([world.get(entity, Box), world.get(entity, Debt(entity))]).toEqual([
      { old: 4 },
      { cents: 200 },
    ]);
    refusal(
      () => world.importEntities(one({ Trap: 1 })),
      "SNAPSHOT_MISMATCH",
      `${AT}.Trap: load of Trap threw`,
    );
    expect(world.entityCount).toBe(1);
  });
});

test("an import in an iteration is queued, observers see whole entities, and spaces are left out", () => {
  const world = newWorld();
  const space = world.space("dungeon");
  const data = world.exportEntities([space.spawn(Cursed)]);
  const seen = [];
  world.on("add", Stats, (it) => seen.push(world.isAlive(world.get(it, Hands.main))));
  let hero;
  world.query(Cursed).each(() => {
    [hero] = world.importEntities(FIXTURE);
    expect(world.has(hero, Stats)).toBe(false);
  });
  expectHero(world, hero);
  expect([seen, world.spaceOf(world.importEntities(data)[0])]).toEqual([[true], null]);
});

test("a recording holds imports by commands.defer and by systems, and refuses others", () => {
  const wave = system({
    name: "wave",
    every: 2,
    run: ({ world }) => void world.importEntities(FIXTURE),
  });
  const [live, again] = [newWorld(), newWorld()];
  for (const world of [live, again]) {
    world.addSystems(wave);
    world.on("add", Cursed, () => world.spawn());
  }
  const recording = record(live);
  refusal(() => live.importEntities(FIXTURE), "UNRECORDED_WRITE", /commands\.defer/);
  let hero;
  live.commands.defer(() => {
    [hero] = live.importEntities(FIXTURE);
    live.commands.add(hero, Cursed);
  });
  for (let tick = 0; tick < 3; tick++) live.step();
  expect(replay(again, recording.stop())).toEqual({ ticks: 3, errors: [] });
  expect(again.hash()).toBe(live.hash());
  for (const world of [live, again]) expectHero(world, hero);
});

test("an import reaches replicas, and a rollback takes it back", () => {
  const game = new Game({ components: [Stats, Hands, Cursed, Owes, ChildOf] });
  const [{ world }, { replica }] = [game, game.join()];
  world.register(Bag);
  const past = history(world, { ticks: 4 });
  const { tick } = world;
  const [hero] = world.importEntities(FIXTURE);
  world.step();
  game.send();
  expect([replica.get(hero, Stats), replica.get(hero, Hands)]).toEqual([
    STATS,
    world.get(hero, Hands),
  ]);
  past.rollback(tick);
  game.send();
  expect([world.entityCount, replica.entityCount]).toEqual([0, 0]);
});
