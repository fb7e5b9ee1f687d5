// Entities that are spawned together stand or fall together, wherever the call was made.
import { ChildOf, component, system, t, World } from "colonnade";
import { describe, expect, test } from "vitest";

const Big = component("Big", { cells: t.buffer(t.f64(), 4096) });
const Small = component("Small", ["n"]);

function fillWith(world, count) {
  const root = world.spawn(Small);
  for (let at = 0; at < count; at++) world.spawn(Big, ChildOf(root));
  world.spawn(Small, ChildOf(root));
  return root;
}

const source = new World();
const DATA = source.exportEntities([source.spawn(Small), fillWith(source, 50)]);

const CALLS = {
  import: (world) => () => world.importEntities(DATA),
  instantiate(world) {
    const prefab = fillWith(world, 16);
    return () => world.instantiate(prefab);
  },
};
const PLACES = {
  "outside any iteration": (_, call) => call(),
  "in an iteration": (world, call) =>
    world.query().each((it) => it === world.query().first && call()),
  "in a system"(world, call) {
    world.addSystems(system({ name: "load", run: () => void call() }));
    world.step();
  },
};

describe.each(Object.keys(CALLS))("%s past maxBytes", (name) => {
  const cases = Object.keys(PLACES).flatMap((place) => [false, true].map((it) => [place, it]));
  test.each(cases)("leaves nothing %s (observed: %s)", (place, isObserved) => {
    const world = new World({ maxBytes: 1_000_000 });
    world.register(Big, ChildOf);
    world.spawn(Small);
    const call = CALLS[name](world);
    const [before, known] = [[...world.query().entities()], new Set()];
    for (const it of isObserved ? [Small, Big] : []) {
      world.on("add", it, (entity) => void known.add(entity));
      world.on("remove", it, (entity) => void known.delete(entity));
    }
    expect(() => PLACES[place](world, call)).toThrow(/maxBytes/);
    expect([...world.query().entities()]).toEqual(before);
    expect([world.entityCount, known.size]).toEqual([before.length, 0]);
  });
});
