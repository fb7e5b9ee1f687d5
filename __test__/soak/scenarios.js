import assert from "node:assert/strict";
import { once } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import {
  ChildOf,
  changed,
  component,
  history,
  host,
  isEcsError,
  spatialIndex,
  t,
  tag,
  World,
  write,
} from "colonnade";
import { Arena } from "../../examples/arena/game/arena.js";
import { churn } from "../arena/support.js";
import { checkInvariants } from "../support/invariants.js";
import { randomFrom } from "../timeline/snapshot/game.js";
import { Body, bystander, costOf, mebibytes, move, movingWorld, resident } from "./body.js";
import { refuseThreads, sweepAll } from "./refusals.js";

async function openAndClose(scale, pause) {
  const count = Math.ceil(10_000 * scale);
  const sizes = [];
  for (let made = 1; made <= count; made++) {
    const world = movingWorld(made % 10 === 0 ? 20_000 : 200);
    world.step();
    world.query(Body).chunks(({ x }) => assert.equal(x[0], 1));
    world.dispose();
    if (pause) await pause();
    if (made === Math.ceil(count / 2) || made === count) sizes.push(resident());
  }
  return { count, each: (sizes[1] - sizes[0]) / (count / 2), last: sizes[1] };
}

const describeWorlds = ({ count, each, last }) =>
  `${count} worlds, ending at ${mebibytes(last)}; in the second half ${Math.round(each)} bytes stayed for each`;

/** Errors are allowed, as long as they are Colonnade's or the language's own. */
function attempt(action) {
  try {
    action();
    return true;
  } catch (error) {
    if (!isEcsError(error) && !(error instanceof TypeError)) throw error;
    return false;
  }
}

export const SCENARIOS = {
  async arena(scale) {
    const [arena, ticks] = [new Arena({ checks: false }), 1e5 * scale];
    const sizes = [];
    while (sizes.length < 5) {
      churn(arena, Math.ceil(ticks / 5));
      // The clients' worlds come and go, and Node runs their finalizers only between turns.
      await setImmediate();
      globalThis.gc();
      await setImmediate();
      sizes.push(resident());
    }
    const figures = `${arena.world.tick} ticks, at ${sizes.map(mebibytes).join(", ")} after each fifth`;
    // In a short run V8's young generation is still growing.
    assert.ok(sizes[4] < sizes[1] + (scale < 1 ? 96e6 : 32e6), figures);
    checkInvariants(arena.world);
    return figures;
  },

  async worlds(scale) {
    const figures = await openAndClose(scale, setImmediate);
    assert.ok(figures.each * figures.count < 2 * 48e6, describeWorlds(figures));
    return describeWorlds(figures);
  },

  // Finalizers never run, so each world leaves its small blocks. Its large ones must go at once.
  async "worlds without yielding"(scale) {
    const figures = await openAndClose(scale);
    assert.ok(figures.each < 32_000 + 48e6 / figures.count, describeWorlds(figures));
    return describeWorlds(figures);
  },

  entities(scale) {
    const life = (count) => {
      const world = movingWorld(0);
      for (let made = 0; made < count; made++) world.spawn(Body);
      world.step();
      const hash = world.hash();
      world.restore(world.snapshot());
      assert.deepEqual([world.hash(), world.query(Body).count], [hash, count]);
      world.clear();
      world.dispose();
    };
    const sizes = [1e6, 1e7].map((count) => count * scale);
    return sizes.map((count) => `${count} at ${costOf(count, life)} ns each`).join(", ");
  },

  tables(scale) {
    const tags = Array.from({ length: 14 }, (_, bit) => tag(`Bit ${bit}`));
    const life = (count) => {
      const [world, query] = [movingWorld(0), [write(Body)]];
      for (let made = 0; made < count; made++) {
        const entity = world.spawn(Body, ...tags.filter((_, bit) => (made >> bit) & 1));
        assert.equal(world.get(entity, Body.x), 0);
      }
      world.step();
      world.query(...query).each((body) => assert.equal(body.x++, 1));
      world.restore(world.snapshot());
      assert.equal(world.stats().tables, count);
      world.clear();
      world.compact();
      world.dispose();
    };
    life(100);
    const sizes = [1e3, 1e4].map((count) => Math.ceil(count * scale));
    return sizes.map((count) => `${count} at ${costOf(count, life)} ns each`).join(", ");
  },

  async "terminated workers"(scale) {
    const [check, count] = [bystander(), Math.ceil(100 * scale)];
    for (let round = 0; round < count; round++) {
      const worker = new Worker(new URL("stepping-worker.js", import.meta.url));
      await once(worker, "message");
      await setTimeout(round % 5);
      await worker.terminate();
    }
    check();
    return `${count} workers, ending at ${mebibytes(resident())}`;
  },

  async "spoilt columns"(scale) {
    const [check, random, count] = [bystander(), randomFrom(1), Math.ceil(2000 * scale)];
    const Place = component("Place", {
      x: t.f32(),
      y: t.f32(),
      kind: t.enum(["a"]),
      foe: t.ref(),
      name: t.string(6),
    });
    const [Hot, Grid] = [
      tag("Hot", { storage: "sparse" }),
      spatialIndex("Grid", { position: Place, cellSize: 4 }),
    ];
    const kept = [];
    let refused = 0;
    for (let round = 0; round < count; round++) {
      const world = movingWorld(0);
      const all = world.spawnMany(round % 20 === 0 ? 5000 : 40, Body, Place);
      world.addMany(all.slice(1, 9), Hot, ChildOf(all[0]));
      const [reader, past] = [world.reader(changed(Place)), history(world, { ticks: 2 })];
      const buffer = world.store.buffer(random(world.stats().tables));
      const bytes = new Uint8Array(buffer);
      kept[round % 50] = bytes;
      if (round % 4 === 0) {
        const start = (controller) => controller.enqueue(bytes);
        kept[round % 50] = (
          await new ReadableStream({ type: "bytes", start }).getReader().read()
        ).value;
      }
      const calls = [
        () => world.step(),
        () => world.despawn(all[random(all.length)]),
        () => world.removeMany(world.query(Hot), Place),
        () => world.spawnMany(50, Body, Place),
        () => world.query(Place).sortBy(Place.x).hierarchy(ChildOf).each(JSON.stringify),
        () => world.spatial(Grid).within(0, 0, 9),
        () => reader.each(() => {}),
        () => world.restore(world.snapshot()),
        () => past.rollback(past.oldest),
        () => world.runSystem(move),
        () => world.compact(),
        () => world.clear(),
      ];
      for (let step = 0; step < 30; step++) {
        const victim = kept[random(2) === 0 ? round % 50 : random(kept.length)];
        for (let at = random(300); at < victim.length; at += 1 + random(900))
          victim[at] = random(256);
        if (!attempt(calls[random(calls.length)])) refused++;
      }
      world.dispose();
    }
    check();
    return `${count} worlds; ${refused} of ${30 * count} calls were refused`;
  },

  // The runner caps the memory of this process.
  "refused table"() {
    const check = bystander();
    const Vast = component("Vast", { bytes: t.bytes(host === "native" ? 60_000 : 20_000) });
    const world = new World();
    const entities = world.spawnMany(60_000, Body);
    const hash = world.hash();
    for (const grow of [() => world.spawnMany(60_000, Vast), () => world.addMany(entities, Vast)]) {
      assert.throws(grow, { code: "OUT_OF_MEMORY" });
      assert.equal(world.hash(), hash);
      checkInvariants(world);
    }
    world.add(entities[0], Vast);
    world.step();
    check();
    return "a spawn and an add were refused, and the world went on";
  },

  "refused threads": refuseThreads,
  "refused allocation": sweepAll,
};
