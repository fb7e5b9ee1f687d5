// Lets a tool find a world's replicators, which a room or a plugin may keep to itself.
import type { World } from "../../world/world.js";
import type { Peer, ReplicatorStats } from "./types.js";

interface Sender {
  readonly peers: Peer[];
  stats(): ReplicatorStats;
}

const open = new WeakMap<World, Set<Sender>>();

/** Those that are not disposed of, oldest first. */
export const replicatorsOf = (world: World): Sender[] => [...(open.get(world) ?? [])];

export function noteOpened(world: World, replicator: Sender): void {
  open.set(world, (open.get(world) ?? new Set<Sender>()).add(replicator));
}

export function noteDisposed(world: World, replicator: Sender): void {
  open.get(world)?.delete(replicator);
}
