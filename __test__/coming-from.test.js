import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as colonnade from "colonnade";
import * as hooks from "colonnade/react";
import { beforeEach, describe, expect, test } from "vitest";
import { root } from "./support/child.js";

test("every call that the tables of coming-from.md recommend exists", () => {
  const page = readFileSync(join(root, "docs/coming-from.md"), "utf8");
  const ourColumn = [...page.matchAll(/^\|[^|]+\|([^|]+)\|\r?$/gm)].map(([, cell]) => cell).join();
  // Definitions, which stand for the reader's own, are capitalised.
  const calls = ourColumn.match(/(?<![.\w])[a-z][\w.]*(?=\()/g);
  expect(calls).toContain("world.commands.defer");

  const world = new colonnade.World();
  const scope = { ...colonnade, ...hooks, world, query: world.query(colonnade.tag("Any")) };
  const find = (call) => call.split(".").reduce((owner, name) => owner?.[name], scope);
  expect(calls.filter((call) => typeof find(call) !== "function")).toEqual([]);
});

describe("the edges that coming-from.md describes", () => {
  const { changed, component, hierarchy, or, relation, t, tag, World } = colonnade;
  const Point = component("Point", { x: t.f64().default(1), y: t.f64().default(2) });
  const code = (code) => expect.objectContaining({ code });
  let world, entity;
  beforeEach(() => {
    world = new World();
    entity = world.spawn(Point({ x: 5, y: 6 }));
    return () => world.dispose();
  });

  test("add keeps omitted fields, replace resets them, and insert refuses", () => {
    world.add(entity, Point({ x: 9 }));
    expect(world.get(entity, Point)).toEqual({ x: 9, y: 6 });
    world.replace(entity, Point, { x: 4 });
    expect(world.get(entity, Point)).toEqual({ x: 4, y: 2 });
    expect(() => world.insert(entity, Point)).toThrow(code("ALREADY_PRESENT"));
  });

  test("get and set refuse what is gone, and remove and despawn ignore it", () => {
    const expectGone = (reason) => {
      expect(() => world.get(entity, Point)).toThrow(code(reason));
      expect(() => world.set(entity, Point.x, 1)).toThrow(code(reason));
      expect(world.tryGet(entity, Point)).toBeUndefined();
      world.remove(entity, Point);
      world.despawn(entity);
    };
    world.remove(entity, Point);
    expectGone("MISSING_COMPONENT");
    expectGone("DEAD_ENTITY");
  });

  test("changed includes additions, and change observers wait", () => {
    const reader = world.reader(changed(Point));
    reader.each(() => {});
    const other = world.spawn(Point);
    expect([...reader.entities()]).toEqual([other]);

    const seen = [];
    world.on("change", Point, (written) => seen.push(written));
    world.set(entity, Point.x, 5);
    world.set(other, Point.x, 7);
    expect(seen).toEqual([]);
    world.flush();
    expect(seen).toEqual([other]);
  });

  test("exit fires before the removal, and outlasts clear", () => {
    const seen = [];
    world.on("exit", world.query(Point), (leaving) => seen.push(world.get(leaving, Point.x)));
    world.clear();
    world.remove(world.spawn(Point), Point);
    expect(seen).toEqual([5, 1]);
  });

  test("each or must match", () => {
    expect(world.query(or(Point), or(tag("Other"))).count).toBe(0);
  });

  test("hierarchy needs an exclusive, acyclic relation", () => {
    expect(() => world.query(hierarchy(relation("Likes")))).toThrow(code("INVALID_QUERY"));
    const Under = relation("Under", { exclusive: true, acyclic: true });
    expect(world.query(Point, hierarchy(Under)).count).toBe(1);
  });

  test("an import adds entities, and a restore replaces them", () => {
    const bytes = world.snapshot();
    world.importEntities(world.exportEntities([entity]));
    expect(world.entityCount).toBe(2);
    world.restore(bytes);
    expect(world.entityCount).toBe(1);
  });
});
