import { createServer } from "node:http";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { MeterProvider } from "@opentelemetry/sdk-metrics";
import { component, system, World, write } from "colonnade";
import { instrument } from "colonnade/metrics";
import { Replicator } from "colonnade/replication";
import { expect, onTestFinished, test } from "vitest";
import { refusal } from "../../support/fixtures.js";

const Position = component("Position", ["x"]);
const query = [write(Position)];
const move = system({
  name: "move",
  query,
  kernel(p) {
    p.x += 1;
  },
});
const think = system({ name: "think", query, each() {} });

/** A meter, and the way to scrape its samples by name and labels. */
async function prometheus() {
  const exporter = new PrometheusExporter({ preventServerStart: true, withoutScopeInfo: true });
  const provider = new MeterProvider({ readers: [exporter] });
  const server = createServer((...call) => exporter.getMetricsRequestHandler(...call));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(async () => {
    server.close();
    await provider.shutdown();
  });
  async function scrape() {
    const text = await (await fetch(`http://127.0.0.1:${server.address().port}/metrics`)).text();
    const samples = text.matchAll(/^colonnade_(\S+) (\S+)$/gm);
    return Object.fromEntries(Array.from(samples, ([, name, value]) => [name, Number(value)]));
  }
  return { meter: provider.getMeter("game"), scrape };
}

function room(entities) {
  const world = new World({ tickRate: 10, maxCatchUp: 2 });
  world.addSystems(move, think);
  world.spawnMany(entities, Position);
  const net = new Replicator(world, { components: [Position] });
  net.connect();
  const run = (seconds) => {
    world.update(seconds);
    net.encode(() => {});
  };
  return { world, net, run };
}

test("Prometheus gets times, dropped time, entities, memory, peers and bytes", async () => {
  const [{ meter, scrape }, { world, net, run }] = [await prometheus(), room(7)];
  instrument(meter, { world, net });
  run(0.1);
  run(0.5);
  const samples = await scrape();
  expect(samples).toMatchObject({
    tick_duration_count: 3,
    'tick_duration_bucket{le="+Inf"}': 3,
    'system_duration_count{system="move"}': 3,
    'system_duration_count{system="think"}': 3,
    dropped_time_total: 0.3,
    entities: 7,
    memory: world.stats().bytes,
    peers: 1,
    sent_packets_total: 2,
    sent_bytes_total: net.stats().bytes,
  });
  expect(samples).toHaveProperty(['tick_duration_bucket{le="0.016"}']);
});

test("rooms are added up, and their totals outlast them", async () => {
  const [{ meter, scrape }, rooms] = [await prometheus(), [room(1), room(2)]];
  for (const { world, net, run } of rooms) {
    instrument(meter, { world, net });
    run(0.1);
  }
  expect(await scrape()).toMatchObject({ entities: 3, peers: 2, sent_packets_total: 2 });
  rooms[0].run(0.1);
  rooms[0].world.dispose();
  expect(await scrape()).toMatchObject({ entities: 2, peers: 1, sent_packets_total: 3 });
  rooms[1].net.dispose();
  expect(await scrape()).toMatchObject({ entities: 2, peers: 0, sent_packets_total: 3 });
  rooms[1].world.dispose();
  expect(await scrape()).toMatchObject({ entities: 0, memory: 0, peers: 0 });
});

test("attributes keep worlds apart, and a stopped one is no longer measured", async () => {
  const [{ meter, scrape }, duel, raid] = [await prometheus(), room(1), room(2)];
  const stop = instrument(meter, { world: duel.world, attributes: { mode: "duel" } });
  instrument(meter, { world: raid.world, attributes: { mode: "raid" } });
  duel.run(0.1);
  stop();
  stop();
  duel.run(0.1);
  expect(await scrape()).toMatchObject({
    'tick_duration_count{mode="duel"}': 1,
    'entities{mode="duel"}': 0,
    'entities{mode="raid"}': 2,
  });
});

test("measuring changes no result", async () => {
  const [{ meter, scrape }, measured, plain] = [await prometheus(), room(5), room(5)];
  instrument(meter, { world: measured.world, net: measured.net });
  for (const { run } of [measured, plain]) run(0.2);
  await scrape();
  expect(measured.world.hash()).toBe(plain.world.hash());
});

test("wrong arguments are named", async () => {
  const [{ meter }, { world }] = [await prometheus(), room(0)];
  refusal(() => instrument(world, { world }), "INVALID_ARGUMENT", /takes a meter first/);
  refusal(() => instrument(meter, {}), "INVALID_ARGUMENT", /world must be a World/);
  refusal(() => instrument(meter, { world, net: world }), "INVALID_ARGUMENT", /Replicator/);
  refusal(() => instrument(meter, { world, attributes: "a" }), "INVALID_ARGUMENT", /attributes/);
  world.dispose();
  refusal(() => instrument(meter, { world }), "WORLD_DISPOSED");
});
