import { ANY, ChildOf, hierarchy, not, World } from "colonnade";
import { describe, expect, test } from "vitest";
import { Burning, Health, Match, Owes, Position } from "../net/support.js";
import { refusal } from "../support/fixtures.js";
import { READERS } from "./readers.js";

describe.each(READERS)("the observers of %s", (_, open) => {
  test("hear of a component's life, and of its loss while it can be read", () => {
    const { world, reader, sync } = open();
    const log = [];
    for (const event of ["add", "change", "remove"])
      reader.on(event, Health, (it) => log.push([event, reader.get(it, Health.now)]));
    const entity = world.spawn(Health({ now: 1 }));
    sync();
    world.set(entity, Health.now, 2);
    sync();
    world.despawn(entity);
    sync();
    expect(log).toEqual([
      ["add", 1],
      ["change", 2],
      ["remove", 2],
    ]);
  });

  test("get a pair's target, the definition for ANY, and no entity for a singleton", () => {
    const { world, reader, sync } = open();
    const [debtor, bank] = world.spawnMany(2, Position);
    sync();
    const log = [];
    const note = (...given) => log.push(given);
    for (const subject of [Owes, Owes(bank), Owes(debtor), ANY]) reader.on("add", subject, note);
    reader.on("change", Match, note);
    world.add(debtor, Owes(bank));
    world.set(Match.round, 2);
    sync();
    expect(log).toEqual([[debtor, bank], [debtor, bank], [debtor, Owes, bank], [null]]);
  });

  test("of one entity hear of no other, not even the next in its slot", () => {
    const { world, reader, sync } = open();
    const [entity, other] = world.spawnMany(2, Position);
    sync();
    const log = [];
    reader.on("add", Burning, () => log.push("burns"), { entity });
    reader.on("despawn", entity, () => log.push(reader.has(entity, Burning)));
    for (const it of [other, entity]) {
      world.add(it, Burning);
      sync();
      world.despawn(it);
      sync();
    }
    world.spawnMany(2, Position, Burning);
    sync();
    expect(log).toEqual(["burns", true]);
  });

  test("of enter and exit follow a query, with existing at both ends", () => {
    const { world, reader, sync } = open();
    const [old, parent] = [world.spawn(Position), world.spawn(Position, Burning)];
    sync();
    const [members, query] = [new Set(), reader.query(Position, not(Burning))];
    reader.on("enter", query, (it) => members.add(it), { existing: true });
    const stop = reader.on("exit", query, (it) => members.delete(it), { existing: true });
    const changes = [
      () => world.spawnMany(2, Position, ChildOf(parent)),
      () => world.add(old, Burning),
      () => world.remove(old, Burning),
      () => world.despawn(parent),
    ];
    for (const change of changes) {
      change();
      sync();
      expect(members).toEqual(new Set(query));
    }
    stop();
    expect([members.size, query.count]).toEqual([0, 1]);
  });

  test("of exit with existing hear of each entity once, though they stop themselves", () => {
    const { world, reader, sync } = open();
    const [first, second] = world.spawnMany(2, Health);
    sync();
    const heard = [];
    const hear = (entity) => {
      heard.push(entity);
      stop();
    };
    const stop = reader.on("exit", reader.query(Health), hear, { existing: true });
    world.despawn(first);
    sync();
    expect(heard).toEqual([first, second]);
  });

  test("fire in the order of registration, whatever one throws", () => {
    const { world, reader, sync } = open();
    const log = [];
    reader.on("enter", reader.query(Health), () => log.push("first"));
    reader.on("add", Health, function buggy() {
      throw new Error("a bug");
    });
    reader.on("add", ANY, () => log.push("last"));
    const spawn = () => [world.spawn(Health), sync()];
    refusal(spawn, "OBSERVER_FAILED", /buggy of "add" on .*Health.*a bug/);
    expect([log, reader.query(Health).count]).toEqual([["first", "last"], 1]);
  });

  test("are refused for wrong arguments", () => {
    const { reader } = open();
    const [query, hear] = [reader.query(Health), () => {}];
    const calls = [
      [["added", Health, hear], /event must be one of/],
      [["add", Health.now, hear], /takes a component/],
      [["add", Match, hear], /takes a component/],
      [["add", Health], /must be a function/],
      [["add", Health, hear, { existing: true }], /existing/],
      [["enter", Health, hear], /take a query/],
      [["enter", new World().query(Health), hear], /made by this/],
      [["enter", query, hear, { existing: "no" }], /existing must be a boolean/],
    ];
    for (const [given, message] of calls)
      refusal(() => reader.on(...given), "INVALID_ARGUMENT", message);
    refusal(() => reader.on("enter", reader.query(hierarchy(ChildOf, 1)), hear), "INVALID_QUERY");
    refusal(() => reader.on("add", Health, function* () {}), "INVALID_DEFINITION", /generator/);
  });
});
