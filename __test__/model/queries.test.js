import {
  ANY,
  ChildOf,
  changed,
  has,
  hierarchy,
  not,
  optional,
  or,
  related,
  sortBy,
  where,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { Burning, Health, Owes, Position } from "../net/support.js";
import { refusal } from "../support/fixtures.js";
import { READERS } from "./readers.js";

describe.each(READERS)("the queries of %s", (_, open) => {
  function village() {
    const { world, reader, sync } = open();
    const elder = world.spawn(Position({ x: 3 }), Health({ now: 7 }));
    const smith = world.spawn(Position({ x: NaN }), Burning, ChildOf(elder));
    const child = world.spawn(Position({ x: 1 }), ChildOf(smith), Owes(elder, { gold: 5 }));
    const ghost = world.spawn(Health);
    const all = { elder, smith, child, ghost };
    const nameOf = (entity) => Object.keys(all).find((name) => all[name] === entity);
    sync();
    return { world, reader, sync, all, names: (entities) => Array.from(entities, nameOf) };
  }

  test.each([
    [() => [], "child elder ghost smith"],
    [() => [Position, not(Burning)], "child elder"],
    [() => [or(Health, Burning)], "elder ghost smith"],
    [() => [has(Health), optional(Position)], "elder ghost"],
    [() => [ChildOf(ANY)], "child smith"],
    [() => [not(ChildOf(ANY))], "elder ghost"],
    [({ elder }) => [ChildOf(elder)], "smith"],
    [({ elder }) => [related(elder)], "child smith"],
    [() => [where((definitions) => definitions.length === 2)], "elder smith"],
    [() => [hierarchy(ChildOf, 1)], "elder ghost smith"],
  ])("select by each kind of term (%#)", (termsOf, expected) => {
    const { reader, all, names } = village();
    const query = reader.query(...termsOf(all));
    const members = Object.values(all).filter((it) => query.has(it));
    for (const found of [query, query.entities(), members])
      expect(names(found).sort().join(" ")).toBe(expected);
    expect([query.count, query.first]).toEqual([members.length, query.entities()[0]]);
  });

  test("sort with NaN last, and put parents first", () => {
    const { reader, names } = village();
    expect(names(reader.query(sortBy(Position.x)))).toEqual(["child", "elder", "smith"]);
    expect(names(reader.query().sortBy(Position.x, "desc"))).toEqual(["elder", "child", "smith"]);
    expect(names(reader.query(Position).hierarchy(ChildOf))).toEqual(["elder", "smith", "child"]);
  });

  test("give the values of components and pairs, and null for what is optional", () => {
    const { reader, all } = village();
    const rows = [];
    reader.query(Owes(all.elder), optional(Health), Position).each((debt, health, at, entity) => {
      rows.push([debt.gold, health, at.x, entity]);
    });
    expect(rows).toEqual([[5, null, 1, all.child]]);
  });

  test("follow changes, and a pair ends with its target", () => {
    const { world, reader, sync, all, names } = village();
    const [burning, owing] = [reader.query(Burning), reader.query(related(all.ghost))];
    world.remove(all.smith, Burning);
    world.add(all.child, Burning, Owes(all.ghost));
    sync();
    expect([names(burning), names(owing)]).toEqual([["child"], ["child"]]);
    world.despawn(all.ghost);
    sync();
    expect([owing.count, owing.has(all.child), owing.first]).toEqual([0, false, null]);
  });

  test("are the same for the same terms, and refuse wrong ones", () => {
    const { reader } = village();
    expect(reader.query(Position).not(Burning)).toBe(reader.query(Position, not(Burning)));
    for (const terms of [[changed(Position)], [Position, Position], [7]])
      refusal(() => reader.query(...terms), "INVALID_QUERY");
  });
});
