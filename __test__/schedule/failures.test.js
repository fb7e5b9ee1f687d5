import { readFileSync } from "node:fs";
import {
  component,
  Executor,
  record,
  removed,
  replay,
  spatialIndex,
  system,
  systemSet,
  t,
  template,
  World,
  where,
  write,
} from "colonnade";
import { expect, test } from "vitest";
import { Frozen, Health, refusal } from "../support/fixtures.js";
import { onThreads } from "../support/hosts.js";
import { Count, openFailingGame, playFailingGame } from "./failing-game.js";
import { fail, loggedWorld } from "./logging.js";

const Aim = component("Aim", { at: t.ref() });

const Cell = component("Cell", { at: t.f32(), sum: t.f32(), runs: t.i32() });

/** Faults in the rows whose `at` is not in a list of this length. */
const lookingUp = (name, length, options) =>
  system({
    name,
    query: [write(Cell)],
    uses: { list: Array.from({ length }, (_, at) => at + 1) },
    kernel(cell, { list }) {
      cell.runs++;
      cell.sum = cell.sum * 2 + list[cell.at];
    },
    ...options,
  });

/** The code, system and entity of each error of a call. */
function failuresOf(call) {
  try {
    call();
  } catch (error) {
    const all = [error, ...(error.suppressed ?? [])];
    return all.map((it) => [it.code, it.system, it.entity].filter((part) => part !== undefined));
  }
  return [];
}

test("after a system that fails, values are compared and dead references cleared", () => {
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

test("a condition that throws does not hold, and is named", () => {
  const { world, named, taken } = loggedWorld();
  const [bad, Late] = [named("bad", { runIf: fail }), systemSet("late")];
  world.addSystems(named("a"), bad, named("b", { sets: Late }), named("c", { sets: Late }));
  world.addSystems(named("draw", { phase: "update" }));
  world.schedule.configureSet(Late, { runIf: ({ tick }) => tick < 2 || fail() });
  const error = refusal(() => world.step(), "SYSTEM_FAILED", /^a condition of system "bad"/);
  expect([error.cause.message, error.system, taken()]).toEqual(["no luck", "bad", "a b c draw"]);
  world.removeSystems(bad);
  world.schedule.runPhase("fixed");
  world.step();
  taken();
  const ofSet = refusal(() => world.step(), "SYSTEM_FAILED", /^a condition of set "late"/);
  expect([ofSet.system, ofSet.suppressed, taken()]).toEqual(["b", undefined, "a draw"]);
});

test("all else runs after systems that fail, and the step throws the first with the others", () => {
  const { world, named, taken } = loggedWorld();
  const phases = ["preStartup", "startup", "fixed", "update", "postUpdate"];
  for (const phase of phases)
    world.addSystems(named(`bad ${phase}`, { phase, run: fail }), named(phase, { phase }));
  const failed = phases.map((phase) => ["SYSTEM_FAILED", `bad ${phase}`]);
  expect(failuresOf(() => world.step())).toEqual(failed);
  expect([taken(), world.tick]).toEqual([phases.join(" "), 1]);
  expect(failuresOf(() => world.step())).toEqual(failed.slice(2));
  expect(failuresOf(() => world.schedule.runPhase("startup"))).toEqual([failed[1]]);
  expect([taken(), world.tick]).toEqual(["fixed update postUpdate startup", 2]);
});

test("an update runs all its ticks and its frame before it throws", () => {
  const { world, named, taken } = loggedWorld({ tickRate: 1 });
  world.addSystems(named("bad", { run: fail, runIf: () => world.tick !== 1 }));
  world.addSystems(named("tick"), named("frame", { phase: "update" }));
  expect(failuresOf(() => world.update(3.5))).toHaveLength(2);
  expect([taken(), world.tick, world.alpha]).toEqual(["tick tick tick frame", 3, 0.5]);
});

test("a refused command, a hook and a plugin fail without stopping the frame or each other", () => {
  const { world, named, taken } = loggedWorld({ maxEntities: 0 });
  const hooked = ["one", "two"].map((name) => named(name, { phase: "startup", onAdded: fail }));
  world.addSystems(named("draw", { phase: "update" }));
  world.addSystems(named("add", { phase: "update", run: () => world.addSystems(...hooked) }));
  world.use({ name: "sink", install() {}, settle: fail });
  world.commands.spawn();
  expect(failuresOf(() => world.step())).toEqual([
    ["COMMAND_FAILED"],
    ["SYSTEM_FAILED", "one"],
    ["SYSTEM_FAILED", "two"],
    ["PLUGIN_FAILED"],
  ]);
  expect(taken()).toBe("draw");
});

test("an observer of changes that throws names the system after which it fired", () => {
  const { world, named, taken } = loggedWorld();
  world.spawn(Cell);
  const watch = named("watch", { run: () => world.tick > 0 || world.on("change", Cell, fail) });
  world.addSystems(watch, lookingUp("a", 1), named("idle"), lookingUp("b", 1), lookingUp("c", 1));
  for (let tick = 0; tick < 2; tick++) {
    expect(failuresOf(() => world.step())).toEqual([..."abc"].map((it) => ["OBSERVER_FAILED", it]));
    expect(taken()).toBe("idle");
  }
});

test.each(onThreads([1, 4]))("kernels that fault share a batch, on %i threads", (threads) => {
  const [together, apart] = [0, 1].map(() => new World({ executor: new Executor({ threads }) }));
  const kernels = [lookingUp("a", 9), lookingUp("b", 100), lookingUp("c", 5), lookingUp("d", 100)];
  const [[late, early]] = [together, apart].map((world) => {
    // The table that is made second is walked first.
    const tables = [world.spawnMany(30_000, Cell, Frozen), world.spawnMany(30_000, Cell)];
    world.set(tables[0][3], Cell.at, 50);
    world.set(tables[0][9000], Cell.at, 60);
    world.set(tables[1][20_000], Cell.at, 7);
    return tables;
  });
  together.addSystems(...kernels);
  const faults = [
    ["KERNEL_FAULT", "a", late[3]],
    ["KERNEL_FAULT", "c", early[20_000]],
  ];
  for (let tick = 0; tick < 3; tick++) {
    expect(failuresOf(() => together.step())).toEqual(faults);
    expect(kernels.flatMap((it) => failuresOf(() => apart.runSystem(it)))).toEqual(faults);
  }
  for (const field of [Cell.sum, Cell.runs]) {
    const [got, wanted] = [together, apart].map((it) => it.gather([...late, ...early], field));
    expect(Buffer.compare(Buffer.from(got.buffer), Buffer.from(wanted.buffer))).toBe(0);
  }
});

test("kernels that can fault take one native call", () => {
  const executor = new Executor({ threads: 1 });
  const world = new World({ executor });
  world.spawn(Cell);
  world.addSystems(lookingUp("a", 2), lookingUp("b", 2), lookingUp("c", 2));
  world.step();
  expect(executor.stats().batches).toBe(1);
});

test("a fault before a kernel that searches does not keep it from running", () => {
  const Spot = component("Spot", ["x", "y", "near"]);
  const Grid = spatialIndex("Grid", { position: Spot, cellSize: 4 });
  const count = system({
    name: "count",
    query: [write(Spot)],
    uses: { Grid },
    kernel(spot, { Grid }) {
      spot.near = Grid.count(spot.x, spot.y, 1);
    },
  });
  const world = new World();
  const entity = world.spawn(Cell({ at: 5 }), Spot);
  world.addSystems(lookingUp("a", 1), count, lookingUp("b", 1));
  expect(failuresOf(() => world.step())).toEqual(
    [..."ab"].map((it) => ["KERNEL_FAULT", it, entity]),
  );
  expect(world.get(entity, Spot.near)).toBe(1);
});

test("a kernel's fault and its failing effect each name their entity", () => {
  const world = new World({ maxEntities: 4 });
  const [, second, third] = [0, 0, 9].map((at) => world.spawn(Cell({ at })));
  const breed = system({
    name: "breed",
    query: [Cell],
    uses: { list: [1], Child: template(Frozen) },
    kernel(cell, { list, Child }) {
      if (list[cell.at] > 0) Child.spawn();
    },
  });
  world.addSystems(breed);
  expect(failuresOf(() => world.step())).toEqual([
    ["KERNEL_FAULT", "breed", third],
    ["SYSTEM_FAILED", "breed", second],
  ]);
});

test("a kernel whose rows cannot be picked is named", () => {
  const { world, named, taken } = loggedWorld({ retention: 4 });
  const reading = system({ name: "reading", query: [removed(Cell)], kernel() {} });
  const choosy = system({ name: "choosy", query: [where(fail)], kernel() {} });
  world.addSystems(reading, choosy, named("later"));
  world.spawn(Health);
  world.despawnMany(world.spawnMany(100, Cell));
  expect(failuresOf(() => world.step())).toEqual([
    ["READER_OVERFLOW", "reading"],
    ["SYSTEM_FAILED", "choosy"],
  ]);
  expect(taken()).toBe("later");
});

test("a backend that fails is named, and one that halts ends the step and leads its errors", () => {
  const { world, named, taken } = loggedWorld();
  const bodies = {
    unready: fail,
    broken: () => ({ run: fail }),
    halting: () => ({ run: (run) => world.tick === 0 || run.halt("gone") }),
  };
  world.schedule.attachBackend({ name: "odd", prepare: ({ name }) => bodies[name]?.() });
  world.addSystems(...Object.keys(bodies).map((name) => named(name)), named("later"));
  world.addSystems(named("draw", { phase: "update" }));
  const failed = ["unready", "broken"].map((name) => ["SYSTEM_FAILED", name]);
  expect([failuresOf(() => world.step()), taken()]).toEqual([failed, "later draw"]);
  expect(failuresOf(() => world.step())).toEqual([["WORLD_HALTED", "halting"], ...failed]);
  expect(taken()).toBe("");
});

test("a log of format 1 replays as it ran, with nothing after an error", () => {
  const log = readFileSync(new URL("fixtures/failures-log-1.bin", import.meta.url));
  const world = openFailingGame();
  const { ticks, errors } = replay(world, log);
  expect([ticks, errors.map(({ tick }) => tick)]).toEqual([10, [0, 3, 4, 6, 7, 8]]);
  const sum = () => world.get(world.query(Count).first, Count.sum);
  world.addSystems(system({ name: "first", priority: 1, run: fail }));
  const before = sum();
  refusal(() => world.step(), "SYSTEM_FAILED");
  expect(sum()).not.toBe(before);
});

test("steps that failed and ran on replay alike", () => {
  const world = openFailingGame();
  const recording = record(world);
  playFailingGame(world);
  const other = openFailingGame();
  const { errors } = replay(other, recording.stop());
  expect([errors.map(({ tick }) => tick), other.hash()]).toEqual([
    [0, 3, 4, 6, 7, 8],
    world.hash(),
  ]);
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
