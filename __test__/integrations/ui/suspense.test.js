// @vitest-environment happy-dom
import { World } from "colonnade";
import * as React from "react";
import * as Solid from "solid-js";
import { describe, expect, test } from "vitest";
import { Frozen, Health, Position } from "../../support/fixtures.js";
import { isSolid2, react, solid, unmountAll } from "./support.js";

/** Each gives a child that can be made to wait, and the ways to start and end that. */
function waitingInReact() {
  let [pending, resolve, render] = [];
  return {
    Suspense: React.Suspense,
    Child() {
      render = React.useReducer((count) => count + 1, 0)[1];
      if (pending) throw pending;
      return "shown";
    },
    suspend() {
      pending = new Promise((it) => (resolve = it));
      return React.act(async () => render());
    },
    resume() {
      pending = undefined;
      return React.act(async () => resolve());
    },
  };
}

function waitingInSolid() {
  let resolve;
  const [round, setRound] = Solid.createSignal(0);
  const load = (count) => (count === 0 ? "shown" : new Promise((it) => (resolve = it)));
  // Without `on`, Solid 2 would keep showing the old content.
  const Loading = (props) =>
    Solid.Loading(
      Solid.merge(props, {
        get on() {
          return round();
        },
      }),
    );
  return {
    Suspense: isSolid2 ? Loading : Solid.Suspense,
    Child: () =>
      isSolid2 ? Solid.createMemo(() => load(round())) : Solid.createResource(round, load)[0],
    async suspend() {
      setRound(round() + 1);
      await new Promise(setImmediate);
    },
    async resume() {
      resolve("shown");
      await new Promise(setImmediate);
    },
  };
}

describe.each([
  ["React", react, waitingInReact, false],
  ["React in StrictMode", react, waitingInReact, true],
  ["Solid", solid, waitingInSolid, false],
])("%s", (_, { Component, Entity, h, mount }, waiting, strict) => {
  function mounted() {
    const world = new World();
    const [given, empty] = [world.spawn(), world.snapshot()];
    const { Child, Suspense, ...calls } = waiting();
    const own = h(Entity, null, h(Component, { add: Health({ now: 7 }) }), h(Child));
    const other = h(Entity, { entity: given }, h(Component, { add: Position }));
    const page = mount(world, () => h(Suspense, { fallback: "wait" }, own, other), { strict });
    return { world, given, empty, page, ...calls };
  }

  test("entities and components live on, with their data, while Suspense hides them", async () => {
    const { world, given, page, suspend, resume } = mounted();
    const own = world.query(Health).first;
    world.set(own, Health.now, 3);
    world.add(own, Frozen);
    world.set(given, Position.x, 5);
    for (const turn of [suspend, resume, suspend, resume]) {
      await turn();
      expect(page.textContent).toBe(turn === suspend ? "wait" : "shown");
      const values = [world.tryGet(own, Health.now), world.tryGet(given, Position.x)];
      expect([world.entityCount, world.has(own, Frozen), ...values]).toEqual([2, true, 3, 5]);
    }
  });

  test("they go when they are unmounted while hidden", async () => {
    const { world, given, suspend } = mounted();
    await suspend();
    unmountAll();
    await Promise.resolve();
    expect([world.entityCount, world.components(given)]).toEqual([1, []]);
  });

  test("what a restore takes away while they are hidden is there when they show", async () => {
    const { world, empty, suspend, resume } = mounted();
    await suspend();
    await React.act(async () => world.restore(empty));
    await resume();
    const counts = [Health, Position].map((it) => world.query(it).count);
    expect([world.entityCount, ...counts]).toEqual([2, 1, 1]);
  });
});
