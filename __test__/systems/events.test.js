import { accumulate, Executor, event, explain, singleton, system, t, template } from "colonnade";
import { describe, expect, test } from "vitest";
import { Health, Position, refusal } from "../support/fixtures.js";
import { upTo } from "../support/hosts.js";
import { freshWorld } from "./kernel/scene.js";

const Hit = event("Hit", { victim: t.ref(), damage: t.i16(), kind: t.enum(["cut", "burn"]) });
const Echo = event("Echo", { value: t.f64() });
const Total = singleton("Total", { sum: t.f64() });

function echoes(world) {
  const reader = world.reader(Echo);
  return () => {
    const values = [];
    reader.each(({ value }) => values.push(value));
    return values;
  };
}

describe.each(["kernel", "each"])("a system over events, as %s,", (kind) => {
  const over = (uses, body, more) =>
    system({ name: "over", events: Hit, uses, [kind]: body, ...more });

  test("runs once for each that it has not seen, in order, and meets its own in its next run", () => {
    const world = freshWorld();
    world.emit(Hit, { damage: 77 });
    world.addSystems(
      over({ Echo, Hit }, (hit, { Echo, Hit }) => {
        Echo.emit({ value: hit.victim === null ? -hit.damage : hit.damage });
        if (hit.kind === "burn") Hit.emit({ damage: 9 });
      }),
    );
    const [heard, alive, dead] = [echoes(world), world.spawn(), world.spawn()];
    world.emit(Hit, { damage: 1, victim: alive, kind: "burn" });
    world.emit(Hit, { damage: 2, victim: dead });
    world.despawn(dead);
    const ticks = [0, 1, 2].map(() => {
      world.step();
      return heard();
    });
    expect(ticks).toEqual([[1, -2], [-9], []]);
  });

  test("sees those of the kernel before it, and makes its changes when it ends", () => {
    const world = freshWorld();
    const victims = world.spawnMany(3, Health);
    const send = (_, { Hit, entity }) =>
      void [Hit.emit({ victim: entity }), Hit.emit({ victim: entity })];
    world.addSystems(
      system({ name: "send", query: [Health], uses: { Hit }, kernel: send }),
      over({ total: accumulate(Total.sum) }, ({ victim }, { total, despawn }) => {
        if (victim !== null) total(1);
        despawn(victim);
      }),
    );
    world.step();
    expect([world.get(Total.sum), victims.some((it) => world.isAlive(it))]).toEqual([6, false]);
  });

  test("keeps them through the ticks in which it does not run", () => {
    const world = freshWorld({ tickRate: 8 });
    world.addSystems(
      over({ Echo }, (_, { Echo, dt, tick }) => Echo.emit({ value: tick + dt }), { every: 4 }),
    );
    const heard = echoes(world);
    for (let tick = 0; tick < 6; tick++) {
      world.emit(Hit);
      world.step();
    }
    expect(heard()).toEqual([0.5, 4.5, 4.5, 4.5, 4.5]);
  });

  test("names itself, and no entity, when a call is refused", () => {
    const world = freshWorld();
    const uses = { Patient: template(Health) };
    world.addSystems(
      over(uses, (hit, { Patient }) => Patient.spawn({ Health: { now: hit.damage * 1e9 } })),
    );
    for (const damage of [1, 5]) world.emit(Hit, { damage });
    const error = refusal(() => world.step(), "SYSTEM_FAILED", /Health\.now must be/);
    expect([error.system, error.entity, world.query(Health).count]).toEqual(["over", undefined, 1]);
  });
});

test("many events give the same random numbers as SIMD code on four threads, and in JavaScript", () => {
  const [inKernel, inScript] = ["kernel", "each"].map((kind) => {
    const world = freshWorld({ executor: new Executor({ threads: upTo(4) }), seed: 5 });
    const body = (hit, { Echo, random }) => Echo.emit({ value: hit.damage + random() - random() });
    const subject = system({ name: "over", events: Hit, uses: { Echo }, [kind]: body });
    world.addSystems(subject);
    expect(explain(world, subject).vectorized).toBe(kind === "kernel");
    const heard = echoes(world);
    for (let at = 0; at < 30_001; at++) world.emit(Hit, { damage: at });
    world.step();
    return heard();
  });
  expect(new Set(inKernel).size).toBe(30_001);
  expect(inKernel).toEqual(inScript);
});

test("what a system over events cannot have is refused", () => {
  const each = () => {};
  for (const more of [{ query: [Position], each }, { run: each }, { chunks: each }])
    refusal(
      () => system({ name: "a", events: Hit, ...more }),
      "INVALID_DEFINITION",
      /kernel or each, and no query/,
    );
  const adding = (kernel) => () =>
    freshWorld().addSystems(system({ name: "a", events: Hit, kernel }));
  refusal(
    adding((_, { despawn, entity }) => despawn(entity)),
    "KERNEL_COMPILE",
    /event/,
  );
  refusal(
    adding((hit) => {
      hit.damage = 1;
    }),
    "KERNEL_COMPILE",
    /read-only|cannot/,
  );
});
