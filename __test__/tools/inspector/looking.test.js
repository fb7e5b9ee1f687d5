import {
  ChildOf,
  component,
  objectComponent,
  record,
  replay,
  system,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { expect, test, vi } from "vitest";
import { Frozen, Health, Position } from "../../support/fixtures.js";
import { Aim, Bag, Match, Note, Owes } from "../editor/scene.js";
import { inspected } from "./client.js";

const slide = system({ name: "slide", query: [write(Position)], kernel: (p) => p.x++ });

test("each term of a search finds what it says", async () => {
  const Odd = tag("Odd one");
  const world = new World();
  const a = world.spawn(Position({ x: 0.1 }), Health({ now: 10 }), Note({ text: "Zoë Ash" }));
  const b = world.spawn(Position({ x: 2 }), Frozen, ChildOf(a), Aim({ path: [null, a] }));
  const c = world.spawn(Health({ hurt: true }), Note({ mood: "cross" }), Odd, Owes(a));
  world.disable(c);
  const { found, list } = await inspected(world);
  for (const [search, entities] of [
    ["", [a, b, c]],
    ["position !Frozen", [a]],
    ["!Note", [b]],
    ["ChildOf", [b]],
    ['"Odd one"', [c]],
    ["Position.x=0.1", [a]],
    ["Health.now >= 10.5", [c]],
    ["Health.now != 100", [a]],
    ["!Health.now<50", [b, c]],
    ["Health.hurt = true Note.mood = cross", [c]],
    ['Note.text = "Zoë Ash"', [a]],
    ["Note.mood ~ AL", [a]],
    [`Aim.path = ${a}`, [b]],
    ["ZOË", [a]],
    ["fro", [b]],
    ["is:disabled", [c]],
    [`to:${a}`, [b, c]],
    [`${b}`, [b]],
    ["#2", [c]],
    ["nothing", []],
    ["Position, Frozen", [b]],
    ["Note.text ~ ash, Position", [a]],
    ["Health.now<50&Position", [a]],
    ['Note.text = "Zoë Ash",Position', [a]],
    ['Note.text ~ "ash, Position"', []],
    ['Note.text = ""', [c]],
    ["! Frozen", [a, c]],
    ["Position ! Frozen", [a]],
    ["Position && !Frozen", [a]],
    ['Note.text == "Zoë Ash"', [a]],
    ["Health.now === 10", [a]],
    ["Health.now !== 10", [c]],
    [`childof(${a})`, [b]],
    [`Owes(${b})`, []],
  ]) {
    expect(await found(search), search).toEqual(entities);
  }
  expect((await list({ search: "Position.z > 1" })).error).toMatch(/"Position.z" is no field/);
  expect((await list({ search: "Position.x > far" })).error).toMatch(/not a number/);
  expect((await list({ search: "Note.mood = sad" })).error).toMatch(/"calm", "cross"/);
  expect((await list({ search: "is:dead" })).error).toMatch(/only is:disabled/);
  expect((await list({ search: "Position.x = 1e40" })).error).toMatch(/range of an f32/);
  expect((await list({ search: "Note.text ~, Frozen" })).error).toMatch(/lacks a value/);
  for (const search of ["!", "!!Frozen", "Frozen, < 5", "Health.now < 5 > 3"])
    expect((await list({ search })).error, search).toMatch(/is no term/);
});

test("a search says how each term was read", async () => {
  const world = new World();
  const a = world.spawn(Position, Health, Note);
  world.spawn(Frozen, ChildOf(a));
  const { list } = await inspected(world);
  for (const [search, text, doubt] of [
    ["position", "has Position"],
    ["! frozen", "not: has Frozen"],
    ["health.NOW==5", "Health.now = 5"],
    ["Note.text ~ orc,", 'Note.text contains "orc"'],
    ["Postion", 'contains "Postion"', "no component has this name"],
    ['"orc"', 'contains "orc"'],
    ["Pos", 'contains "Pos"'],
    ["health.now", 'contains "health.now"', expect.stringMatching(/^Health.now is a field/)],
    [`childof(${a})`, `has ChildOf to ${a}`],
    ["to:7", "has a pair to 7", "no live entity has this handle"],
    ["7", "is 7", "no live entity has this handle"],
    ["#7", "has the index 7"],
    ["in:cave", 'is in the space "cave"'],
    ["is:disabled", "is disabled"],
  ]) {
    expect((await list({ search })).readings, search).toEqual([{ text, doubt }]);
  }
});

test("a search finds the members of a space", async () => {
  const world = new World();
  const [ship, loose] = [world.space("open sea").spawn(Position), world.spawn(Position)];
  const { found } = await inspected(world);
  expect([await found('in:"open sea"'), await found('!in:"open sea"')]).toEqual([[ship], [loose]]);
});

test("bytes can be typed as a dump shows them", async () => {
  const world = new World();
  const entity = world.spawn(Note);
  const { act, inspector } = await inspected(world);
  await act({ action: "set", entity, name: "Note", field: "raw", text: "0x01 FF" });
  expect([...world.get(entity, Note.raw)]).toEqual([1, 255]);
  await inspector[Symbol.asyncDispose]();
  await expect(fetch(inspector.url)).rejects.toThrow();
});

test("the state has the tables, the singletons and an entity's values", async () => {
  const Socket = objectComponent("Socket", () => ({
    id: 7,
    get secret() {
      throw new Error("a getter ran");
    },
  }));
  const Long = component("Long", { text: t.string(5000) });
  const world = new World();
  world.spawnMany(1000, Position);
  const ship = world.space("sea").spawn(Socket, Long({ text: "x".repeat(5000) }));
  world.add(ship, Owes(ship, { gold: 3 }));
  world.set(Match.round, 2);
  const { state } = await inspected(world);

  const { tables, bytes, detail } = await state();
  const { byteLength } = world.store.tables().find(({ count }) => count === 1000);
  const positions = tables.largest.find(({ components }) => `${components}` === "Position");
  expect([positions.count, positions.byteLength, bytes]).toEqual([
    1000,
    byteLength,
    world.stats().bytes,
  ]);
  expect(detail.parts).toMatchObject([
    { name: "Match", fields: [{ text: "2" }, { text: "null" }] },
  ]);
  expect((await state({ entity: ship })).detail).toMatchObject({
    space: "sea",
    parts: [
      { name: "Long", fields: [{ text: `${"x".repeat(4096)}…`, isCut: true }] },
      { name: "Owes", target: ship, fields: [{ name: "gold", text: "3" }, {}] },
      { name: "Socket", object: "{ id: 7, secret: [Getter] }" },
    ],
  });
});

test("tick times are by system, frames included, and only taken while someone looks", async () => {
  const world = new World();
  const inner = system({ name: "inner", run() {} });
  world.addSystems(
    slide,
    system({ name: "draw", phase: "update", run: () => world.runSystem(inner) }),
  );
  world.spawn(Position);
  const { state } = await inspected(world);
  world.step();
  expect((await state()).bars).toEqual([]);
  for (let tick = 0; tick < 300; tick++) world.step();

  const { bars } = await state();
  expect([bars.length, bars.at(-1).tick]).toEqual([240, 301]);
  for (const { systems, total } of bars) {
    expect(systems.map(([name]) => name)).toEqual(["slide", "draw"]);
    expect(systems[0][1] + systems[1][1]).toBeLessThanOrEqual(total + 1e-6);
  }

  vi.useFakeTimers({ toFake: ["setTimeout"], shouldAdvanceTime: true });
  await state();
  vi.advanceTimersByTime(5000);
  vi.useRealTimers();
  world.step();
  expect((await state({ after: bars.at(-1).serial })).bars).toEqual([]);
});

test("looking changes no hash, and a recording replays what was edited", async () => {
  const [watched, alone] = [0, 1].map(() => {
    const world = new World();
    const churn = () => {
      world.despawn(world.query(Bag).first ?? world.spawn());
      world.spawn(Position({ y: world.random() }), Bag(world.tick), Note, ChildOf(root));
    };
    const root = world.spawn(Position, Aim);
    world.register(Match, Bag, Note, ChildOf, Frozen);
    world.addSystems(slide, system({ name: "churn", run: churn }));
    return world;
  });
  const recording = record(watched);
  const { found, state, act } = await inspected(watched);
  for (const search of [
    "",
    "Bag",
    "Position.x > 1 !Frozen",
    "is:disabled",
    "text",
    "to:16777216",
  ]) {
    await state();
    for (const entity of await found(search)) await state({ entity });
    expect(watched.hash()).toBe(alone.hash());
    for (const world of [watched, alone]) world.step();
  }
  expect(watched.snapshot()).toEqual(alone.snapshot());

  const [entity] = await found("Bag");
  for (const action of ["despawn", "undo"]) await act({ action, entity });
  watched.step();
  replay(alone, recording.stop());
  expect([alone.hash(), alone.isAlive(entity)]).toEqual([watched.hash(), false]);
});

test("a million entities are searched a slice at a time, and can be paged to the end", async () => {
  const world = new World();
  const entities = world.spawnMany(1_000_000, Health);
  world.set(entities[999_990], Health.now, 1);
  const { get, list, found } = await inspected(world);
  const search = "Health.now < 50";
  const early = await get("entities", { search });
  expect([early.progress < 1, early.total]).toEqual([true, 0]);
  world.despawn(entities[999_999]);
  world.step();
  expect(await found(search)).toEqual([entities[999_990]]);

  const handlesOn = async (page) => (await list({ page })).rows.map(({ entity }) => entity);
  expect(await handlesOn(81)).toEqual([...entities.subarray(4050, 4100)]);
  expect(await handlesOn(10 ** 9)).toEqual([...entities.subarray(999_950, 999_999)]);
});
