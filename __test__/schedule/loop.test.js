import { system, World } from "colonnade";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { runModule, runOnDeno } from "../support/child.js";
import { refusal } from "../support/fixtures.js";
import { fail, loggedWorld } from "./logging.js";

describe("update", () => {
  test("runs the ticks that are due, then a frame", () => {
    const { world, log, taken } = loggedWorld({ tickRate: 4 });
    for (const phase of ["startup", "fixed", "update"]) {
      world.addSystems(system({ name: phase, phase, run: ({ dt }) => log.push(`${phase}:${dt}`) }));
    }
    world.update(0.125);
    expect([taken(), world.alpha]).toEqual(["startup:0.25 update:0.125", 0.5]);
    world.update(0.4375);
    expect([taken(), world.alpha]).toEqual(["fixed:0.25 fixed:0.25 update:0.4375", 0.25]);
  });

  test.each([
    [60, 60],
    [60, 144],
    [49, 49],
    [30, 10],
    [20, 1000],
  ])("keeps %i ticks to each second of %i frames", (tickRate, frames) => {
    const world = new World({ tickRate });
    for (let second = 1; second <= 600; second++) {
      for (let frame = 0; frame < frames; frame++) world.update(1 / frames);
      expect(world.tick).toBe(second * tickRate);
    }
    expect(world.alpha).toBeCloseTo(0, 6);
  });

  test("drops whole ticks beyond maxCatchUp, and counts their time", () => {
    const world = new World({ tickRate: 4, maxCatchUp: 3 });
    world.update(2.125);
    expect([world.tick, world.alpha, world.droppedTime]).toEqual([3, 0.5, 1.25]);
    world.update(Number.MAX_VALUE);
    world.update(0.25);
    expect(world.tick).toBe(7);
  });

  test("refuses what is no time", () => {
    for (const dt of [-1, Number.NaN, Number.POSITIVE_INFINITY, "1", undefined]) {
      refusal(() => new World().update(dt), "INVALID_ARGUMENT");
    }
    refusal(() => new World({ maxCatchUp: 0 }), "INVALID_ARGUMENT", /maxCatchUp/);
  });
});

describe("start, on a fake clock", () => {
  beforeEach(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
  afterEach(() => {
    vi.restoreAllMocks();
    vi.useRealTimers();
  });

  test.each([0, 7, -1])("does not drift when timers are off by %i ms", (error) => {
    const exact = setTimeout;
    const timers = vi.spyOn(globalThis, "setTimeout");
    timers.mockImplementation((wake, delay) => exact(wake, Math.max(1, delay + error)));
    const { world, named, log } = loggedWorld();
    world.addSystems(named("frame", { phase: "update" }));
    world.start();
    vi.advanceTimersByTime(60_010);
    expect([world.tick, log.length, world.droppedTime]).toEqual([3600, 3600, 0]);
    expect(timers.mock.calls.length).toBeLessThanOrEqual(2 * 3601);
  });

  test("counts a stall as dropped, and a pause as nothing", () => {
    const world = new World({ tickRate: 10 });
    const now = performance.now.bind(performance);
    world.start();
    vi.spyOn(performance, "now").mockImplementation(() => now() + 1900);
    vi.advanceTimersByTime(100);
    expect([world.tick, world.droppedTime]).toEqual([5, 1.5]);
    world.stop();
    vi.advanceTimersByTime(10_000);
    world.start();
    vi.advanceTimersByTime(200);
    expect([world.tick, world.droppedTime]).toEqual([7, 1.5]);
  });

  test("is paused, stepped and resumed without losing onError", () => {
    const { world, named, log } = loggedWorld({ tickRate: 10 });
    expect([world.isRunning, world.stop()]).toEqual([false, undefined]);
    world.start({ onError: (error) => log.push(error.code) });
    expect(world.isRunning).toBe(true);
    const options = world.stop();
    world.step();
    vi.advanceTimersByTime(1000);
    expect([world.isRunning, world.tick, world.stop()]).toEqual([false, 1, undefined]);
    world.addSystems(named("bad", { run: fail }));
    world.start(options);
    vi.advanceTimersByTime(100);
    expect([world.isRunning, world.tick, log]).toEqual([true, 2, ["SYSTEM_FAILED"]]);
  });

  function restart(world) {
    world.stop();
    world.start();
  }
  test.each([
    ["stop", (world) => world.stop(), 1, 0],
    ["dispose", (world) => world.dispose(), 1, 0],
    ["restart", restart, 10, 1],
  ])("a system can %s it", (name, act, ticks, timers) => {
    const world = new World({ tickRate: 10 });
    world.addSystems(system({ name, run: () => act(world) }));
    world.start();
    vi.advanceTimersByTime(1000);
    expect([world.tick, vi.getTimerCount()]).toEqual([ticks, timers]);
  });

  test("goes on after an error only if onError takes it", () => {
    const { world, named, log } = loggedWorld({ tickRate: 10 });
    world.addSystems(named("bad", { run: fail }));
    refusal(() => world.start({ onError: 1 }), "INVALID_ARGUMENT");
    world.start({ onError: (error) => log.push(error.code) });
    refusal(() => world.start(), "NOT_ALLOWED_NOW", /started already/);
    vi.advanceTimersByTime(200);
    expect(log).toEqual(["SYSTEM_FAILED", "SYSTEM_FAILED"]);
    restart(world);
    refusal(() => vi.advanceTimersByTime(200), "SYSTEM_FAILED");
    expect([world.tick, vi.getTimerCount()]).toEqual([3, 0]);
  });
});

test.each([
  ["Node", runModule],
  ["Deno", runOnDeno],
])(
  "start keeps %s alive until stop",
  (_, run) => {
    const source = `
    import { system, World } from "colonnade";
    const world = new World({ tickRate: 200, maxCatchUp: 1 });
    const run = ({ tick }) => {
      console.log(String(tick));
      if (tick === 4) world.stop();
    };
    world.addSystems(system({ name: "count", run }));
    world.start();`;
    expect(run(source)).toBe("0\n1\n2\n3\n4");
  },
  30_000,
);

test("a steady step or update allocates nothing", () => {
  const source = `
    import { getHeapSpaceStatistics } from "node:v8";
    import { anyMatch, component, everyNTicks, system, systemSet, World, write } from "colonnade";
    const [Count, sets] = [component("Count", ["n"]), systemSet("set")];
    const world = new World({ checks: false });
    world.spawn(Count);
    world.schedule.configureSet(sets, { runIf: anyMatch(Count) });
    world.addSystems(
      system({ name: "a", sets, query: [write(Count)], kernel(c) { c.n++; } }),
      system({ name: "b", runIf: everyNTicks(2), run() {} }),
      system({ name: "c", phase: "update", run() {} }),
    );
    const young = () => getHeapSpaceStatistics().find((it) => it.space_name === "new_space");
    function bytesPerRound() {
      gc();
      const before = young().space_used_size;
      for (let round = 0; round < 10_000; round++) {
        world.step();
        world.update(0.01);
      }
      return Math.floor((young().space_used_size - before) / 10_000);
    }
    console.log(String(Math.min(...Array.from({ length: 30 }, bytesPerRound))));`;
  // Only optimized code allocates nothing, and a compiler on another thread may come too late.
  const flags = ["--expose-gc", "--min-semi-space-size=16", "--no-concurrent-recompilation"];
  expect(runModule(source, flags)).toBe("0");
}, 30_000);
