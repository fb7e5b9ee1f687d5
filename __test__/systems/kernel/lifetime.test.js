// Kernels that reach beyond their row, while the world around them changes.
import {
  changed,
  component,
  event,
  reader,
  relation,
  removed,
  singleton,
  system,
  t,
  tag,
  write,
} from "colonnade";
import { describe, expect, test } from "vitest";
import { runModule } from "../../support/child.js";
import { isNative } from "../../support/hosts.js";
import { freshWorld } from "./scene.js";

const Value = component("Value", { n: t.f64() });
const Loose = component("Loose", { n: t.f64() }, { storage: "sparse" });
const Sum = component("Sum", { n: t.f64(), of: t.ref(), bins: t.buffer(t.u8(), 2) });
const Bonus = singleton("Bonus", { n: t.f64().default(100) });
const Likes = relation("Likes", { exclusive: true, onTargetDespawn: "orphan" });
const Note = event("Note", { n: t.f64() });

describe.each(["kernel", "each"])("%s", (kind) => {
  const add = system({
    name: "add",
    query: [write(Sum)],
    uses: { Value, Loose, Bonus },
    [kind](sum, { Value, Loose, Bonus }) {
      sum.n = Bonus.n;
      if (Value.has(sum.of)) sum.n += Value.at(sum.of).n;
      if (Loose.has(sum.of)) sum.n += Loose.at(sum.of).n;
    },
  });

  test("reads the right rows after growth, compact and clear", () => {
    const world = freshWorld();
    world.addSystems(add);
    world.step();
    const upheavals = [
      () => world.spawnMany(5000, Value, Loose),
      () => world.compact(),
      () => world.clear(),
    ];
    for (const [at, upheaval] of [...upheavals, ...upheavals].entries()) {
      world.despawn(world.spawn(tag(`Brief${at}`)));
      upheaval();
      const sum = world.spawn(Sum({ of: world.spawn(Value({ n: at }), Loose({ n: 10 })) }));
      world.set(Bonus, { n: 200 });
      world.step();
      expect(world.get(sum, Sum.n)).toBe(210 + at);
    }
  });

  test("sees no queued change when it runs inside a walk, and queues its own", () => {
    const world = freshWorld();
    const sum = world.spawn(Sum);
    const drop = system({
      name: "drop",
      query: [Sum],
      [kind]: (_, { despawn, entity }) => despawn(entity),
    });
    world.query(Sum).each(() => {
      world.set(sum, Sum.of, world.spawn(Value({ n: 1 }), Loose({ n: 1 })));
      world.runSystem(add);
      world.runSystem(drop);
      expect(world.get(sum, Sum.n)).toBe(100);
    });
    expect(world.isAlive(sum)).toBe(false);
  });

  test("is given an orphan's dead target, and an entity that has been despawned", () => {
    const world = freshWorld();
    const notes = world.reader(Note);
    const idol = world.spawn(Value({ n: 7 }));
    world.spawn(Sum, Likes(idol));
    world.addSystems(
      system({
        name: "mourn",
        query: [Sum],
        uses: { Likes, Note },
        [kind](_, { Likes, Note, entity, isAlive }) {
          const target = Likes.target(entity);
          if (!isAlive(target) && Likes.has(entity, target)) Note.emit({ n: target });
        },
      }),
      system({
        name: "bury",
        query: [removed(Value)],
        uses: { Value, Note },
        [kind](last, { Value, Note, entity }) {
          if (!Value.has(entity)) Note.emit({ n: last.n });
        },
      }),
    );
    world.step();
    world.despawn(idol);
    world.step();
    const seen = [];
    notes.each(({ n }) => seen.push(n));
    expect(seen).toEqual([idol, 7]);
  });

  test("has its writes to elements noticed", () => {
    const world = freshWorld();
    const [, odd] = [0, 1].map((n) => world.spawn(Sum({ n })));
    const changes = world.reader(changed(Sum));
    changes.each(() => {});
    world.runSystem(
      system({
        name: "fill",
        query: [write(Sum)],
        [kind](sum) {
          sum.bins[1] = sum.n;
        },
      }),
    );
    expect([...changes.entities()]).toEqual([odd]);
  });
});

test("entities stay exact in single precision", () => {
  const world = freshWorld();
  world.spawn();
  const target = world.spawn(Value({ n: 5 }));
  expect(Math.fround(target)).not.toBe(target);
  const sum = world.spawn(Sum, Likes(target));
  world.runSystem(
    system({
      name: "follow",
      query: [write(Sum)],
      uses: { Likes, Value },
      precision: "f32",
      kernel(sum, { Likes, Value, entity }) {
        sum.of = Likes.target(entity);
        sum.n = Value.at(sum.of).n;
      },
    }),
  );
  expect(world.get(sum, Sum)).toMatchObject({ n: 5, of: target });
});

test("a system's reader starts afresh when it is added again", () => {
  const world = freshWorld();
  const seen = [];
  const listen = system({
    name: "listen",
    uses: { notes: reader(Note) },
    run: ({ notes }) => notes.each(({ n }) => seen.push(n)),
  });
  world.addSystems(listen);
  world.emit(Note, { n: 1 });
  world.removeSystems(listen);
  world.addSystems(listen);
  world.emit(Note, { n: 2 });
  world.step();
  expect(seen).toEqual([2]);
});

test("an observer of a kernel's effect may dispose of the world", () => {
  const world = freshWorld();
  world.spawnMany(9, Value);
  let fired = 0;
  world.on("remove", Value, () => {
    fired++;
    world.dispose();
  });
  world.runSystem(
    system({ name: "end", query: [Value], kernel: (_, { despawn, entity }) => despawn(entity) }),
  );
  expect(fired).toBe(9);
});

if (isNative)
  test("a kernel with thousands of live values does not overrun a worker's small stack", () => {
    const worker = `import("colonnade").then(({ component, system, World, write }) => {
    const all = Array.from({ length: 2400 }, (_, at) => at + 1);
    const chain = all.map((at) => "v" + at + "=v" + (at - 1) + "*1.0001");
    const sum = all.map((at) => "s+=v" + at + ";").join("");
    const h = new Function("v0", "next", "const " + chain + ";let s=next(v2400);" + sum + "return s");
    const Body = component("Body", ["x"]);
    const kernel = (body, { dt, h }) => {
      body.x += h(dt, (a) => h(a, (b) => h(b, (c) => h(c, (d) => d))));
    };
    const world = new World();
    world.addSystems(system({ name: "vast", query: [write(Body)], uses: { h }, kernel }));
    const [entity] = world.spawnMany(16, Body);
    world.step();
    console.log(world.get(entity, Body.x) > 0);
  })`;
    const printed = runModule(`import { Worker } from "node:worker_threads";
    new Worker(${JSON.stringify(worker)}, { eval: true, resourceLimits: { stackSizeMb: 0.3 } });`);
    expect(printed).toBe("true");
  });
