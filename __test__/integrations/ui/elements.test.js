// @vitest-environment happy-dom
import { ChildOf, objectComponent, sortBy, template, World } from "colonnade";
import { Replica } from "colonnade/client";
import { act, Component as Class, useState } from "react";
import { createRoot } from "react-dom/client";
import * as Solid from "solid-js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Frozen, Health, Position, refusal } from "../../support/fixtures.js";
import {
  countingWorld,
  createSignal,
  FRAMEWORKS,
  frame,
  react,
  solid,
  unmountAll,
} from "./support.js";

const text = (value) => (typeof value === "function" ? () => `${value().now};` : `${value.now};`);

describe.each(FRAMEWORKS)("%s", (_, { Component, Entities, Entity, h, mount, useEntity }) => {
  const strictly = (world, element) => mount(world, () => element, { strict: true });
  const health = h(Component, { read: Health }, text);

  test("<Entities> shows a query in order, and leaves the other rows alone", () => {
    const world = new World();
    const [a, b] = [1, 2].map((now) => world.spawn(Health({ now })));
    const made = [];
    const row = (entity) => made.push(entity) && health;
    const page = mount(world, () => h(Entities, { query: [sortBy(Health.now)] }, row));
    expect(page.textContent).toBe("1;2;");
    world.set(a, Health.now, 5);
    const c = world.spawn(Health({ now: 3 }));
    frame();
    expect(page.textContent).toBe("2;3;5;");
    world.despawn(b);
    frame();
    expect([page.textContent, made]).toEqual(["3;5;", [a, b, c]]);
  });

  test("<Entity> and <Component> show something only while it is there", () => {
    const world = new World();
    const entity = world.spawn(Health);
    const Name = () => `${useEntity() === entity} `;
    const page = strictly(world, h(Entity, { entity }, h(Name), health));
    const texts = [() => {}, () => world.remove(entity, Health), () => world.despawn(entity)].map(
      (change) => {
        change();
        frame();
        return page.textContent;
      },
    );
    expect(texts).toEqual(["true 100;", "true ", ""]);
    expect(strictly(world, h(Entity, { entity: undefined }, "never")).textContent).toBe("");
    expect(world.entityCount).toBe(0);
  });

  test("<Entity> spawns one, which lasts while it is mounted, whatever is restored", () => {
    const { world, active } = countingWorld();
    const parent = world.spawn();
    const before = world.snapshot();
    const parts = [Health({ now: 7 }), template(Frozen, ChildOf(parent))];
    const added = parts.map((add) => h(Component, { add }));
    const page = strictly(world, h(Entity, null, ...added, health));
    const state = () => {
      frame();
      return [
        world.entityCount,
        world.query(Health, Frozen, ChildOf(parent)).count,
        page.textContent,
      ];
    };
    expect(state()).toEqual([2, 1, "7;"]);
    for (const saved of [world.snapshot(), before, before]) {
      act(() => world.restore(saved));
      expect(state()).toEqual([2, 1, "7;"]);
    }
    unmountAll();
    expect([world.entityCount, active.size]).toEqual([1, 0]);
  });

  test("<Component> removes only what it has added", () => {
    const world = new World();
    const entity = world.spawn(Health);
    strictly(world, h(Entity, { entity }, h(Component, { add: template(Health, Frozen) })));
    expect(world.components(entity)).toEqual([Frozen, Health]);
    unmountAll();
    expect(world.components(entity)).toEqual([Health]);
  });

  test("says why a replica has no new entities, and what lacks a parent", () => {
    refusal(() => mount(new Replica([]), () => h(Entity)), "READ_ONLY", /give <Entity>/);
    refusal(() => mount(new World(), () => health), "INVALID_ARGUMENT", /no <Entity>/);
  });

  test("<Component read> asks for a function, also while the component is absent", () => {
    const element = h(Entity, null, h(Component, { read: Health }, "text"));
    refusal(
      () => mount(new World(), () => element),
      "INVALID_ARGUMENT",
      /child of <Component read>/,
    );
  });
});

describe("React alone", () => {
  const { Component, Entity, h, mount, useField, useHas, useOn, useQuery, useWorld } = react;

  test("a render with the same terms and pairs keeps its values and its observers", () => {
    const { world, active } = countingWorld();
    const parent = world.spawn();
    const e = world.spawn(Health, ChildOf(parent));
    const [lists, heard] = [[], []];
    let setLabel;
    mount(world, () => {
      const [label, set] = useState("old");
      setLabel = set;
      lists.push(useQuery(Health, ChildOf(parent)));
      useOn("remove", ChildOf(parent), () => heard.push(label));
    });
    const observers = [...active];
    act(() => setLabel("new"));
    world.remove(e, ChildOf);
    expect(lists[1]).toBe(lists[0]);
    expect([heard, [...active]]).toEqual([["new"], observers]);
  });

  test("many changed values make one render, and another world shows at once", () => {
    const [world, other] = [new World(), new World()];
    const [e] = [world.spawn(Health, Position), other.spawn(Health({ now: 3 }))];
    const renders = [];
    const View = () =>
      void renders.push([useField(e, Health.now), useHas(e, Position), useWorld() === world]);
    const page = mount(world, View);
    world.set(e, Health.now, 1);
    world.remove(e, Position);
    frame();
    page.show(other, View);
    expect(renders).toEqual([
      [100, true, true],
      [1, false, true],
      [3, false, false],
    ]);
  });

  test("<Component> writes only a bundle that differs from the last", () => {
    const Mesh = objectComponent(
      "Mesh",
      vi.fn((options) => ({ ...options })),
    );
    const world = new World();
    const [entity, a, b] = world.spawnMany(3);
    let add = () => template(Position({ x: 1 }), Mesh({ size: 1 }), ChildOf(a));
    const View = () => h(Entity, { entity }, h(Component, { add: add() }));
    const page = mount(world, View);
    const mesh = world.get(entity, Mesh);
    world.set(entity, Position, { x: 5, y: 6 });
    page.show(world, View);
    expect(world.get(entity, Position.x)).toBe(5);
    expect(world.get(entity, Mesh)).toBe(mesh);
    add = () => template(Position({ x: 2 }), ChildOf(b));
    page.show(world, View);
    expect(world.get(entity, Position)).toEqual({ x: 2, y: 6 });
    expect([world.has(entity, Mesh), world.target(entity, ChildOf)]).toEqual([false, b]);
  });

  test("an error in a later read reaches an error boundary", () => {
    class Boundary extends Class {
      state = {};
      static getDerivedStateFromError = ({ message }) => ({ message });
      render = () => this.state.message ?? this.props.children;
    }
    const logs = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logs.mockRestore());
    const world = new World();
    const e = world.spawn(Health);
    const page = mount(world, () =>
      h(
        Boundary,
        null,
        h(() => useField(e, Health.now)),
      ),
    );
    world.tryGet = () => {
      throw new Error("broken");
    };
    frame();
    expect(page.textContent).toBe("broken");
  });

  test("a hook without a provider says so", () => {
    const root = createRoot(document.createElement("div"));
    refusal(() => act(() => root.render(h(useWorld))), "INVALID_ARGUMENT", /no <WorldProvider>/);
  });
});

describe("Solid alone", () => {
  const { Component, createField, createHas, createOn, Entity, h, mount, watch } = solid;

  test("arguments may be accessors", () => {
    const world = new World();
    const [a, b, c] = [1, 1, 2].map((now) => world.spawn(Health({ now })));
    world.add(c, ChildOf(b));
    const [entity, select] = createSignal(a);
    const seen = [
      watch(world, "Field", entity, Health.now),
      watch(world, "QueryFirst", Health, () => ChildOf(entity())),
    ];
    const heard = [];
    mount(world, () => createOn("add", Frozen, (e) => heard.push(e), { entity }));
    for (const e of [b, c]) select(e);
    world.addMany([a, b, c], Frozen);
    for (const e of [a, c]) world.set(e, Health.now, e === a ? 8 : 9);
    frame();
    expect([...seen, heard]).toEqual([[1, 2, 9], [null, c, null], [c]]);
  });

  test("a frame's changes arrive together, and another world shows at once", () => {
    const [world, other] = [new World(), new World()];
    const [e] = [world.spawn(Health, Position), other.spawn(Health({ now: 3 }))];
    const [shown, show] = createSignal(world);
    const runs = [];
    mount(shown, () => {
      const [now, isPlaced] = [createField(e, Health.now), createHas(e, Position)];
      return () => void runs.push([now(), isPlaced()]);
    });
    world.set(e, Health.now, 1);
    world.remove(e, Position);
    frame();
    show(other);
    expect(runs).toEqual([
      [100, true],
      [1, false],
      [3, false],
    ]);
  });

  test("observers may write signals while elements change the world", () => {
    const world = new World();
    const [count, setCount] = Solid.createSignal(0);
    const counted = () => void setCount((it) => it + 1);
    const frozen = world.query(Frozen);
    for (const kind of ["add", "remove"]) world.on(kind, Frozen, counted);
    const content = h(
      Entity,
      null,
      h(Component, { add: Frozen }),
      h(() => createOn("enter", frozen, counted, { existing: true })),
    );
    const [isShown, show] = createSignal(true);
    mount(world, () => Solid.createMemo(() => isShown() && content.make()));
    frame();
    expect(count()).toBe(2);
    show(false);
    expect([count(), world.entityCount]).toEqual([3, 0]);
  });

  test("<Component> follows its bundle", () => {
    const world = new World();
    const entity = world.spawn();
    const [bundle, setBundle] = createSignal(Position({ x: 1 }));
    mount(world, () =>
      h(
        Entity,
        { entity },
        h(Component, {
          get add() {
            return bundle();
          },
        }),
      ),
    );
    setBundle(Position({ x: 2 }));
    expect(world.get(entity, Position.x)).toBe(2);
    setBundle(Health({ now: 1 }));
    expect(world.components(entity)).toEqual([Health]);
  });
});
