import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { firstDifference } from "../examples/swarm/compare.js";
import { components, createSwarm } from "../examples/swarm/swarm.js";
import { root } from "../scripts/run.js";

const [Position, Velocity, , Lifetime] = components;

const runExample = (...args) =>
  spawnSync(process.execPath, ["examples/swarm/main.js", ...args], { cwd: root, encoding: "utf8" });

function stepped(body, ticks) {
  const world = createSwarm(2000, body);
  for (let tick = 0; tick < ticks; tick++) world.step();
  return world;
}

describe("the command", () => {
  test("reports both runs, and that they ended alike", () => {
    const { status, stdout, stderr } = runExample("--agents", "2003", "--ticks", "200");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    for (const body of ["kernel", "each"]) {
      expect(stdout).toMatch(new RegExp(`^${body} +tick 200/200, [1-9]\\d* projectiles`, "m"));
      expect(stdout).toMatch(new RegExp(`^${body} +[\\d.]+ ms +[\\d.]+ ms$`, "m"));
    }
    expect(stdout).toMatch(/Speed-up with kernels: [\d.]+×/);
    expect(stdout).toContain("bit for bit alike");
    expect(stdout).not.toContain("\r");
  });

  test.each([
    [["--agents", "many"], '--agents takes a whole number from 1 to 10000000, not "many"'],
    [["--agents", "1e9"], "--agents takes a whole number"],
    [["--ticks", "0"], "--ticks takes a whole number"],
    [["--ticks", "1.5"], "--ticks takes a whole number"],
    [["--ticks"], "--ticks"],
    [["--speed", "2"], "--speed"],
  ])("refuses %j", (args, message) => {
    const { status, stdout, stderr } = runExample(...args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toContain(message);
    expect(stderr).toContain("Usage:");
  });
});

test("projectiles fly, and others replace them as they expire", () => {
  const world = stepped("kernel", 30);
  const early = [...world.query(Lifetime).entities()];
  expect(early).toHaveLength(60);
  const from = world.get(early[0], Position);
  world.step();
  expect(world.get(early[0], Position)).not.toEqual(from);

  for (let tick = 0; tick < 100; tick++) world.step();
  expect(early.filter((projectile) => world.isAlive(projectile))).toEqual([]);
  expect(world.query(Lifetime).count).toBeGreaterThan(early.length);
});

describe("the comparison", () => {
  test("tells zero from minus zero", () => {
    const [a, b] = [stepped("kernel", 5), stepped("each", 5)];
    expect(firstDifference(a, b, components)).toBeNull();
    const entity = a.query(Velocity).entities().at(-1);
    a.set(entity, Velocity.y, 0);
    b.set(entity, Velocity.y, -0);
    expect(firstDifference(a, b, components)).toBe("Velocity.y");
  });

  test("tells apart equal values under different handles", () => {
    const [a, b] = [stepped("each", 0), stepped("each", 0)];
    b.despawn(b.spawn());
    a.spawn(Lifetime);
    expect(firstDifference(a, b, components)).toBe("their number of entities");
    b.spawn(Lifetime);
    expect(firstDifference(a, b, components)).toBe("the entities with Lifetime");
  });
});
