import { component, t, World, write } from "colonnade";
import { expect, test } from "vitest";
import { runModule } from "../support/child.js";

const Body = component("Body", { x: t.f32() });

function crowd(count) {
  const world = new World();
  world.spawnMany(count, Body({ x: 1 }));
  return world;
}

test("a view stays right while the memory grows under it", () => {
  const world = crowd(10);
  let grown = 0;
  world.query(write(Body)).chunks(({ x }) => {
    const other = crowd(4_000_000);
    other.query(Body).chunks((body) => {
      grown = body.x.buffer.byteLength - x.buffer.byteLength;
    });
    other.dispose();
    x[3] = 7;
  });
  expect(grown).toBeGreaterThan(0);
  expect(world.gather(world.query(Body), Body.x)[3]).toBe(7);
});

const KEEPERS = {
  "a column": "world.query(write(Body)).chunks((body) => kept.push(body.x));",
  "a part of one": "world.query(write(Body)).chunks((body) => kept.push(body.x.subarray(1)));",
  "its handles": "world.query(Body).chunks((_, __, entities) => kept.push(entities));",
  "a row's buffer": "world.query(write(Body)).each((body) => kept.push(body.cells));",
  "a tilemap's cells": "kept.push(world.tilemap(Floor).data);",
};

test.each(Object.keys(KEEPERS))("%s that is kept reaches no other table or world", (name) => {
  const source = `import { setTimeout } from "node:timers/promises";
    import { component, t, tilemap, World, write } from "colonnade";
    const Body = component("Body", { x: t.f32(), cells: t.buffer(t.u8(), 4) });
    const Floor = tilemap("Floor", t.u8(), { width: 16, height: 16 });
    function crowd(count) {
      const world = new World();
      world.spawnMany(count, Body({ x: 1 }));
      world.tilemap(Floor).set(0, 0, 1);
      return world;
    }
    const kept = [];
    for (let round = 0; round < 20; round++) {
      const world = crowd(50);
      ${KEEPERS[name]}
      world.spawnMany(500, Body);
      world.dispose();
    }
    for (let round = 0; round < 3; round++) gc(), await setTimeout(5);
    const worlds = Array.from({ length: 100 }, () => crowd(50));
    for (const view of kept) view.fill(99);
    console.log(String(new Set([...worlds, crowd(50)].map((it) => it.hash())).size));`;
  expect(runModule(source, ["--expose-gc"])).toBe("1");
});

test.each([
  ["without the event loop turning", "world.query(Body).each(() => {});"],
  [
    "with columns that were handed out",
    "world.query(Body).chunks(() => {}); await setImmediate();",
  ],
])("10,000 worlds are opened and disposed of at level memory, %s", (_, use) => {
  const printed = runModule(`import { setImmediate } from "node:timers/promises";
    import { component, system, World, write } from "colonnade";
    const Body = component("Body", ["x", "y"]);
    const move = system({ name: "move", query: [write(Body)], kernel: (it) => void it.x++ });
    const sizes = [];
    for (let made = 1; made <= 10_000; made++) {
      const world = new World();
      world.addSystems(move);
      world.spawnMany(made % 10 === 0 ? 20_000 : 200, Body);
      world.spawn(Body);
      world.step();
      ${use}
      if (made % 5000 === 0) world.query(Body).chunks(({ x }) => sizes.push(x.buffer.byteLength));
      world.dispose();
    }
    console.log(JSON.stringify(sizes));`);
  const [half, end] = JSON.parse(printed);
  // The second half's tables alone take 400 MB.
  expect(end - half).toBeLessThan(40e6);
});

test("running out of memory is an error, and what is freed serves again", () => {
  const source = `import { component, isEcsError, World } from "colonnade";
    const [Body, worlds] = [component("Body", ["x", "y"]), []];
    try {
      for (;;) worlds[worlds.push(new World()) - 1].spawnMany(500_000, Body);
    } catch (error) {
      for (const world of worlds.splice(1)) world.dispose();
      new World().spawnMany(500_000, Body);
      console.log(isEcsError(error) && error.code, worlds[0].query(Body).count);
    }`;
  expect(runModule(source, ["--wasm-max-mem-pages=4096"])).toBe("OUT_OF_MEMORY 500000");
});

test("a table that 32 bits cannot count is refused", () => {
  const world = new World();
  const halves = { a: t.buffer(t.u8(), 2048), b: t.buffer(t.u8(), 2048) };
  for (const Wide of [component("Wide", { a: t.buffer(t.u8(), 4096) }), component("Two", halves)])
    expect(() => world.spawnMany(2 ** 20, Wide)).toThrow(
      expect.objectContaining({ code: "MEMORY_LIMIT" }),
    );
  expect(world.entityCount).toBe(0);
});

test("an array that claims to be longer is not believed", () => {
  class Long extends Float32Array {
    get length() {
      return 50_000;
    }
  }
  const world = crowd(50_000);
  const gather = () => world.gather(world.query(Body), Body.x, new Long(4));
  expect(gather).toThrow(expect.objectContaining({ code: "INVALID_ARGUMENT" }));
});

test.each(["gather(entities, Body.x)", "snapshot()"])(
  "a stack that overflows in %s harms no other world",
  (call) => {
    const printed = runModule(`
    import { component, World } from "colonnade";
    const Body = component("Body", ["x"]);
    const [other, world] = [new World(), new World()];
    const [entities] = [other, world].map((it) => it.spawnMany(1, Body({ x: 7 })));
    const recur = () => [world.${call}, recur()];
    try { recur(); } catch {}
    other.restore(other.snapshot());
    console.log(other.gather(entities, Body.x)[0]);`);
    expect(printed).toBe("7");
  },
);
