import { system, World, write } from "colonnade";
import { Replicator } from "colonnade/replication";
import { expect, onTestFinished, test, vi } from "vitest";
import { Health, Position } from "../../support/fixtures.js";
import { inspected } from "./client.js";

const throwing = (name, text = "oops") =>
  system({
    name,
    run() {
      throw new Error(text);
    },
  });

test("each system that throws is listed, and the program still gets the errors", async () => {
  const world = new World();
  world.addSystems(throwing("loot"), throwing("chat", "x".repeat(5000)));
  const { state } = await inspected(world);
  expect((await state()).failures).toEqual([]);
  for (let tick = 0; tick < 3; tick++) expect(() => world.step()).toThrow(/threw/);
  const failures = (await state()).failures.sort((a, b) => a.source.localeCompare(b.source));
  expect(failures).toEqual([
    { source: "chat", message: expect.stringMatching(/^.{1000}…$/), tick: 3, count: 3 },
    { source: "loot", message: expect.stringMatching(/loot.*oops/), tick: 3, count: 3 },
  ]);
});

test("only the latest failures are kept", async () => {
  const world = new World();
  for (let at = 0; at < 20; at++) world.addSystems(throwing(`system ${at}`));
  const { state } = await inspected(world);
  expect(() => world.step()).toThrow("oops");
  expect((await state()).failures).toHaveLength(8);
});

test("bandwidth is that of stats(), over all of a world's replicators", async () => {
  const world = new World();
  world.addSystems(system({ name: "slide", query: [write(Position)], kernel: (p) => p.x++ }));
  const [ship] = world.spawnMany(200, Position, Health);
  const nets = [[Position, Health], [Position]].map(
    (components) => new Replicator(world, { components }),
  );
  const peers = [nets[0].connect({ entity: ship }), nets[1].connect()];
  const { state } = await inspected(world);
  let now = Math.ceil(performance.now());
  const clock = vi.spyOn(performance, "now");
  onTestFinished(() => clock.mockRestore());
  async function sampleAfter(seconds) {
    world.step();
    for (const net of nets) net.encode(() => {});
    now += seconds * 1000;
    clock.mockImplementation(() => now);
    return (await state()).bandwidth;
  }
  const sent = (read) => read(nets[0].stats()) + read(nets[1].stats());
  const totals = () => [
    sent((it) => it.bytes),
    sent((it) => it.components.Position),
    peers[0].stats().bytes,
  ];

  expect(await sampleAfter(0)).toMatchObject({ rate: null, total: totals()[0], peerCount: 2 });
  const before = totals();
  const second = await sampleAfter(2);
  const [all, position, peer] = totals().map((total, at) => ({
    total,
    rate: (total - before[at]) / 2,
  }));
  expect(position.rate).toBeGreaterThan(0);
  expect(second).toMatchObject(all);
  expect(second.components).toContainEqual({ name: "Position", ...position });
  expect(second.components.reduce((sum, it) => sum + it.total, 0)).toBe(all.total);
  expect(second.peers).toContainEqual({
    number: 1,
    entity: ship,
    paused: false,
    inView: 200,
    waiting: 0,
    ...peer,
  });

  nets.pop().dispose();
  expect(await sampleAfter(60)).toMatchObject({ rate: null, peerCount: 1 });
  nets.pop().dispose();
  expect(await sampleAfter(1)).toBe(null);
});
