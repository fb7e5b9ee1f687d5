import { execFileSync } from "node:child_process";
import { Executor } from "colonnade";
import { expect, test } from "vitest";
import { Body, createFlock, Position, Rock, survey, Velocity } from "../../examples/boids/boids.js";
import { root } from "../../scripts/run.js";
import { isNative, upTo } from "../support/hosts.js";

function flown(ticks, threads = upTo(2)) {
  const world = createFlock(1000, { executor: new Executor({ threads }) });
  for (let tick = 0; tick < ticks; tick++) world.step();
  return world;
}

function deepInRocks(world) {
  let count = 0;
  world.query(Position, Body, Rock).each((rock, { radius }) => {
    world.query(Position, Velocity).each(({ x, y }) => {
      if (Math.hypot(x - rock.x, y - rock.y) < radius - 1) count++;
    });
  });
  return count;
}

test("boids come to fly alike, and keep out of rocks", () => {
  const [before, after] = [flown(0), flown(300)];
  expect(survey(before).alignment).toBeLessThan(0.1);
  expect(survey(after).alignment).toBeGreaterThan(0.5);
  expect(deepInRocks(before)).toBeGreaterThan(0);
  expect(deepInRocks(after)).toBe(0);
});

if (isNative)
  test("the flock is the same on any number of threads", () => {
    const places = (world) => world.gather(world.query(Velocity).entities(), Position.x);
    expect(places(flown(60, 3))).toEqual(places(flown(60, 1)));
  });

test("the command prints its figures", () => {
  const args = ["examples/boids/main.js", "--boids", "500", "--ticks", "20"];
  const printed = execFileSync(process.execPath, args, { cwd: root, encoding: "utf8" });
  expect(printed).toContain("500 among 2 rocks");
  expect(printed).toMatch(/^ +20 +[\d.]+ +-?[\d.]+ +\d+$/m);
  expect(printed).toMatch(/median [\d.]+ ms/);
});
