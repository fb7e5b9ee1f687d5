// Random games, whose tables grow and shrink while they are replicated, searched and restored.
import assert from "node:assert/strict";
import { diff, Executor } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import {
  Bag,
  DEFINITIONS,
  Grid,
  look,
  Position,
  play,
  randomFrom,
} from "../timeline/snapshot/game.js";

function replicate(world) {
  const components = DEFINITIONS.filter((it) => it !== Bag);
  const net = new Replicator(world, { components, interest: Grid });
  const peers = [
    net.connect({ radius: Number.POSITIVE_INFINITY }),
    net.connect({
      entity: world.query(Position).first,
      radius: 30,
      reliable: false,
      maxBytes: 200,
    }),
  ];
  const replicas = new Map(peers.map((peer) => [peer, new Replica(components)]));
  return () => {
    net.encode((peer, bytes) => {
      replicas.get(peer).apply(bytes);
      peer.ack(replicas.get(peer).ack());
    });
    assert.equal(replicas.get(peers[0]).query(Position).count, world.query(Position).count);
  };
}

function search(world) {
  const grid = world.spatial(Grid);
  const near = grid.within(20, 20, 25);
  assert.equal(grid.count(20, 20, 25), near.length);
  assert(grid.inBox(-5, -5, 45, 45).length >= near.length);
  const nearest = grid.nearest(20, 20, Number.POSITIVE_INFINITY);
  const { x, y } = world.get(nearest, Position);
  assert(grid.raycast(x - 1, y, 1, 0, 2).distance <= 1);
  assert(grid.pairs(3).every(([a, b]) => a !== b));
}

/** Returns the hash that the game ends with. */
export function runGame({ seed, ticks, crowd }) {
  const [random, executor] = [randomFrom(seed), new Executor({ threads: 3 })];
  let [send, kept, reached] = [undefined, undefined, 0];
  const meddle = (game, isAfterTick) => {
    const { world, past } = game;
    if (!isAfterTick || world.tick <= reached) return game;
    reached = world.tick;
    send ??= replicate(world);
    send();
    search(world);
    look(world, random);
    const { id } = world.store.tables().find((it) => it.archetype && it.count > 0);
    kept ??= new Uint8Array(world.store.buffer(id));
    const saved = world.snapshot({ history: true });
    world.clear();
    world.compact();
    world.restore(saved);
    assert.equal(diff(world.snapshot(), saved), null);
    if (world.tick % 4 === 3) past.rollback(world.tick - 1);
    return game;
  };
  const hashes = play(seed, { ticks, crowd, executor, meddle });
  // Its table has moved and its world is disposed, and it must still be valid memory.
  kept.fill(1);
  return hashes.at(-1);
}
