// What the scenarios share. Each takes a scale, where 1 is the full soak, and returns a line of figures.
import assert from "node:assert/strict";
import { component, system, t, World, write } from "colonnade";
import { checkInvariants } from "../support/invariants.js";

export const Body = component("Body", { x: t.f32(), speed: t.f32().default(1) });
export const move = system({
  name: "move",
  query: [write(Body)],
  kernel(body) {
    body.x += body.speed;
  },
});

export function movingWorld(count, options) {
  const world = new World({ checks: false, ...options });
  world.addSystems(move);
  world.spawnMany(count, Body);
  return world;
}

/** A world beside the faults. The result checks that it is as a world without such neighbours is. */
export function bystander() {
  const world = movingWorld(20_000);
  const hash = world.hash();
  return () => {
    assert.equal(world.hash(), hash, "another world was harmed");
    checkInvariants(world);
    world.step();
    assert.ok(world.gather(world.query(Body), Body.x).every((x) => x === 1));
  };
}

export const mebibytes = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`;

export function resident() {
  globalThis.gc();
  return process.memoryUsage.rss();
}

/** Nanoseconds of processor time for each of `count` things. */
export function costOf(count, work) {
  const before = process.cpuUsage();
  work(count);
  const { user, system } = process.cpuUsage(before);
  return Math.round(((user + system) * 1000) / count);
}
