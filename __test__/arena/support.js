import { Replica } from "colonnade/client";
import { or } from "colonnade/schema";
import { Arena } from "../../examples/arena/game/arena.js";
import { DEFINITIONS, RepairKit, Rock } from "../../examples/arena/shared/definitions.js";

export const IDLE = { moveX: 0, moveY: 0, isFiring: false, aim: 0, seen: 0 };

export function run({ world }, ticks) {
  for (let tick = 0; tick < ticks; tick++) world.step();
}

/** Without bots, rocks or kits. */
export function emptyArena() {
  const arena = new Arena({ bots: 0 });
  arena.world.despawnMany(arena.world.query(or(Rock, RepairKit)));
  return arena;
}

/** A player whose packets go straight into a replica. */
export function joinDirectly(arena, name) {
  const replica = new Replica(DEFINITIONS, { historyTicks: 30 });
  const link = { bufferedAmount: 0, send: (bytes) => replica.apply(bytes) };
  const player = arena.join(name, link);
  return player && Object.assign(player, { replica });
}
