import { generationOf, indexOf, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { expect, test } from "vitest";
import { replaced } from "../support/altered.js";
import { Health } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";

const LAST = 2 ** 28 - 1;

/** Its one slot has two generations left. Counting up to that would take minutes. */
async function agedWorld() {
  const world = new World();
  world.despawn(world.spawn());
  const [young, old] = [2, LAST - 1].map((next) => Int32Array.of(2, -next, 1, 2, 2, 0));
  world.restore(await replaced(world.snapshot(), young, old));
  return world;
}

const SPAWNS = {
  spawn: (world, bundle) => world.spawn(bundle),
  spawnMany: (world, bundle) => world.spawnMany(1, bundle)[0],
};
const DESPAWNS = {
  despawn: (world, entity) => world.despawn(entity),
  despawnMany: (world, entity) => world.despawnMany([entity]),
  clear: (world) => world.clear(),
};
const ways = Object.keys(SPAWNS).flatMap((it) => Object.keys(DESPAWNS).map((other) => [it, other]));

test.each(ways)("a slot is retired after its last generation: %s, %s", async (spawn, despawn) => {
  const world = await agedWorld();
  const net = new Replicator(world, { components: [Health] });
  const replica = new Replica([Health]);
  net.connect();
  const handles = [1, 2, 3, 4].map((now) => {
    const entity = SPAWNS[spawn](world, Health({ now }));
    world.step();
    net.encode((_, bytes) => replica.apply(bytes));
    expect([[...replica.query(Health)], replica.get(entity, Health.now)]).toEqual([[entity], now]);
    world.restore(world.snapshot());
    DESPAWNS[despawn](world, entity);
    checkInvariants(world);
    return entity;
  });
  expect(handles.map(indexOf)).toEqual([0, 0, 1, 1]);
  expect(handles.map(generationOf)).toEqual([LAST - 1, LAST, 1, 2]);
  expect(handles.some((entity) => world.isAlive(entity))).toBe(false);
});
