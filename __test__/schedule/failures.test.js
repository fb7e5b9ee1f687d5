import { component, system, systemSet, t, World } from "colonnade";
import { expect, test } from "vitest";
import { Health, refusal } from "../support/fixtures.js";
import { fail, loggedWorld } from "./logging.js";

const Aim = component("Aim", { at: t.ref() });

test("a step that is cut short still compares values and clears dead references", () => {
  const { world, log } = loggedWorld();
  const victim = world.spawn();
  const hunter = world.spawn(Aim({ at: victim }), Health);
  world.on("change", Health, (entity) => log.push(entity));
  world.on("change", Health, fail);
  function run() {
    world.set(hunter, Health.now, 1);
    world.despawn(victim);
    fail();
  }
  world.addSystems(system({ name: "risky", run }));
  refusal(() => world.step(), "SYSTEM_FAILED", /"risky"/);
  world.query(Aim).chunks((aim) => log.push(aim.at[0]));
  expect([log, world.tick]).toEqual([[hunter, 0], 1]);
});

test("a condition that throws ends the step, and is named", () => {
  const { world, named, taken } = loggedWorld();
  const [bad, Late] = [named("bad", { runIf: fail }), systemSet("late")];
  world.addSystems(named("a"), bad, named("b", { sets: Late }), named("draw", { phase: "update" }));
  const error = refusal(() => world.step(), "SYSTEM_FAILED", /^a condition of system "bad"/);
  expect([error.cause.message, taken(), world.tick]).toEqual(["no luck", "a", 1]);
  world.removeSystems(bad);
  world.schedule.configureSet(Late, { runIf: fail });
  refusal(() => world.step(), "SYSTEM_FAILED", /^a condition of set "late"/);
  expect([taken(), world.tick]).toEqual(["a", 2]);
});

test("an error in a frame counts no second tick", () => {
  const { world, named, taken } = loggedWorld();
  world.addSystems(named("a"), named("bad", { phase: "update", run: fail }));
  world.addSystems(named("after", { phase: "postUpdate" }));
  refusal(() => world.step(), "SYSTEM_FAILED");
  expect([taken(), world.tick]).toEqual(["a", 1]);
});

test("the ticks that an error skips stay due", () => {
  const { world, named, taken } = loggedWorld({ tickRate: 1 });
  world.addSystems(named("bad", { run: fail, runIf: () => world.tick === 0 }));
  world.addSystems(named("tick"), named("frame", { phase: "update" }));
  refusal(() => world.update(3.5), "SYSTEM_FAILED");
  expect([taken(), world.tick, world.alpha]).toEqual(["", 1, 0.5]);
  world.update(0);
  expect([taken(), world.tick]).toEqual(["tick tick frame", 3]);
});

test("walks and systems cannot let time pass", () => {
  const { world } = loggedWorld();
  const update = () => refusal(() => world.update(1), "NOT_ALLOWED_NOW");
  world.spawn(Health);
  world.runSystem(system({ name: "updates", run: update }));
  world.query(Health).each(() => {
    update();
    refusal(() => world.schedule.runPhase("update"), "NOT_ALLOWED_NOW");
  });
  expect([world.tick, world.droppedTime]).toEqual([0, 0]);
});

test("a stack that overflows anywhere in a step leaves the world usable", () => {
  const world = new World();
  world.addSystems(system({ name: "idle", run() {} }));
  world.step();
  const dive = () => {
    try {
      dive();
    } catch {
      world.step();
    }
  };
  dive();
  const { tick } = world;
  world.step();
  expect(world.tick).toBe(tick + 1);
});
