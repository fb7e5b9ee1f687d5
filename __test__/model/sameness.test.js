import { and, ChildOf, has, includeDisabled, not, or, withTarget } from "colonnade";
import { expect, test } from "vitest";
import { Burning as A, Health as B, Owes as C, Position as P } from "../net/support.js";
import { runModule } from "../support/child.js";
import { READERS } from "./readers.js";

const GROUPS = [
  [
    [P, A],
    [A, P],
    [P, has(A)],
    [has(P, A), P],
    [P, A, A],
    [P, not(not(A))],
    [P, or(A)],
  ],
  [[not(A, B)], [not(B), not(A)], [not(or(A, B))]],
  [[not(and(A, B))], [or(not(A), not(B))]],
  [[or(A, or(B, C))], [or(or(C, A), B, A)]],
  [[or(A, and(B, C))]],
  [[and(A, or(B, C))], [A, or(C, B)]],
  [[includeDisabled()], [includeDisabled(), includeDisabled()]],
  [[withTarget(ChildOf, A, B)], [withTarget(ChildOf, has(B), A)]],
  [[withTarget(ChildOf, not(A, B))]],
  [[not(withTarget(ChildOf, or(A, B)))]],
  [[P, B]],
  [[B, P]],
];

test.each(READERS)("%s has one query for terms that are spelt differently", (_, open) => {
  const { reader } = open();
  const found = GROUPS.map((group) => new Set(group.map((terms) => reader.query(...terms))));
  expect(found.map(({ size }) => size)).toEqual(GROUPS.map(() => 1));
  expect(new Set(found.flatMap((it) => [...it])).size).toBe(GROUPS.length);
});

test("a query that nothing uses is freed, and one that is held or asked for stays the same", () => {
  const printed = runModule(
    `import { setTimeout as turn } from "node:timers/promises";
    import { ChildOf, component, system, tag, World, write } from "colonnade";
    import { Replica } from "colonnade/client";
    const tags = Array.from({ length: 40 }, (_, at) => tag("T" + at));
    const [Place, world, replica] = [component("Place", ["x"]), new World(), new Replica(tags)];
    const parent = world.spawn();
    const child = world.spawn(Place, tags[0], ChildOf(parent));
    world.addSystems(system({ name: "move", query: [write(Place)], kernel(p) { p.x++; } }));
    const [held, heldThere] = [world.query(ChildOf(parent)), replica.query(tags[0])];
    const asked = new WeakRef(world.query(Place));
    const dropped = [world, replica].map((it) => new WeakRef(it.query(tags[1])));
    for (const a of tags) for (const b of tags) world.query(a, b, ChildOf(parent)).count + replica.query(a, b, Place).count;
    const most = world.stats().queries;
    for (let tick = 0; tick < 2100; tick++) world.query(Place).count + world.step();
    for (let round = 0; round < 5; round++) { await turn(1); gc(); }
    world.step();
    console.log(JSON.stringify([
      most > 800, world.stats().queries, dropped.map((it) => it.deref() === undefined),
      asked.deref() === world.query(Place), held === world.query(ChildOf(parent)), heldThere === replica.query(tags[0]),
      held.first === child, world.get(child, Place.x),
    ]));`,
    ["--expose-gc"],
  );
  expect(JSON.parse(printed)).toEqual([true, 3, [true, true], true, true, true, true, 2101]);
});
