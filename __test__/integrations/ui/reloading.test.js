// @vitest-environment happy-dom
// After a hot reload, a mounted tree is given twins of the definitions that it had.
import { ChildOf, component, history, tag, World, withTarget } from "colonnade";
import { describe, expect, test } from "vitest";
import { act, createSignal, FRAMEWORKS, frame, react, solid } from "./support.js";

const load = () => component("Lamp", ["glow"], { methods: { dim() {} } });

describe("a declared component stays, and is still removed in the end", () => {
  const glows = (world) => Array.from(world.query(load()), (it) => world.get(it, load().glow));

  test("React", () => {
    const world = new World();
    const entity = world.spawn();
    const { h, Entity, Component } = react;
    let bundle = load()({ glow: 1 });
    const App = () => h(Entity, { entity }, bundle && h(Component, { add: bundle }));
    const page = react.mount(world, App);
    bundle = load()({ glow: 2 });
    page.show(world, App);
    expect(glows(world)).toEqual([2]);
    bundle = null;
    page.show(world, App);
    expect(glows(world)).toEqual([]);
  });

  test("Solid", () => {
    const world = new World();
    const { h, Entity, Component } = solid;
    const [bundle, setBundle] = createSignal(load()({ glow: 1 }));
    const props = {
      get add() {
        return bundle();
      },
    };
    solid.mount(world, () => h(Entity, {}, h(Component, props)));
    setBundle(load()({ glow: 2 }));
    expect(glows(world)).toEqual([2]);
  });
});

test.each(FRAMEWORKS)("%s follows twins and targets through a rollback", (_, { watch }) => {
  const [world, Lit] = [new World(), tag("Lit")];
  const room = world.spawn();
  const lamp = world.spawn(load()({ glow: 1 }), ChildOf(room));
  const past = history(world, { ticks: 4 });
  world.step();
  const glows = watch(world, "Field", lamp, load().glow);
  const lists = watch(world, "Query", load(), withTarget(ChildOf, Lit));
  act(() => {
    world.add(room, Lit);
    world.set(lamp, load().glow, 2);
    world.step();
  });
  frame();
  act(() => past.rollback(1));
  frame();
  expect([glows, lists]).toEqual([
    [1, 2, 1],
    [[], [lamp], []],
  ]);
});
