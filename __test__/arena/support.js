import { Replica } from "colonnade/client";
import { or } from "colonnade/schema";
import { Arena } from "../../examples/arena/game/arena.js";
import { autopilot } from "../../examples/arena/load/autopilot.js";
import { REPLICATED, RepairKit, Rock } from "../../examples/arena/shared/definitions.js";
import { randomness } from "../net/support.js";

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
  const replica = new Replica(REPLICATED, { historyTicks: 30 });
  const link = { bufferedAmount: 0, send: (bytes) => replica.apply(bytes) };
  const player = arena.join(name, link);
  return player && Object.assign(player, { replica });
}

/** Players come and go at random, some within one tick. `check` runs every hundred ticks. */
export function churn(arena, ticks, check = () => {}) {
  const random = randomness(7);
  for (let tick = 1; tick <= ticks; tick++) {
    if (arena.players.size < 8 && random.chance(0.05)) joinDirectly(arena, `Guest ${tick}`);
    for (const player of arena.players) {
      if (tick % 2 === 0) player.steer(autopilot(player.replica, (player.entity ?? 0) * 0.37));
      if (random.chance(player.entity === null ? 0.1 : 0.002)) arena.leave(player);
      if (random.chance(0.01)) player.link.bufferedAmount = random.chance(0.2) ? 1e6 : 0;
    }
    arena.world.step();
    if (tick % 100 === 0) check();
  }
}
