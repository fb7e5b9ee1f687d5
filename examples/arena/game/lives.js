// How ships appear and are mended, and how a round ends.
import { everyNTicks, has, sortBy, system, template, write } from "colonnade";
import {
  Aim,
  Body,
  Fog,
  Gun,
  Health,
  Input,
  Position,
  Push,
  RepairKit,
  Round,
  RoundOver,
  Score,
  Shield,
  Velocity,
  Wrecked,
} from "../shared/definitions.js";
import {
  FULL_HEALTH,
  ROUND_SECONDS,
  SHIELD_TICKS,
  SHIP_RADIUS,
  TICK_RATE,
} from "../shared/rules.js";
import { Net, Ships } from "./definitions.js";
import { clearPlace, spawnKit } from "./map.js";

/** It begins as a wreck whose time is up, so `respawn` finds it a place. */
export const Ship = template(
  ...[Position, Velocity, Push, Aim, Input, Gun, Health, Score, Wrecked, Fog],
  Body({ radius: SHIP_RADIUS }),
);

export const respawn = system({
  name: "respawn",
  query: [Wrecked],
  each({ until }, { world, tick, entity }) {
    if (tick < until) return;
    world.remove(entity, Wrecked);
    world.add(
      entity,
      Position(clearPlace(world, 90)),
      Velocity({ x: 0, y: 0 }),
      Health({ now: FULL_HEALTH }),
      Shield({ until: tick + SHIELD_TICKS }),
    );
    world.resource(Net).teleport(entity);
  },
});

export const dropShields = system({
  name: "dropShields",
  query: [Shield],
  uses: { shield: Shield },
  kernel({ until }, { tick, entity, shield }) {
    if (tick >= until) shield.remove(entity);
  },
});

export const repair = system({
  name: "repair",
  query: [Position, Body, has(RepairKit)],
  uses: { ships: Ships, health: write(Health) },
  each({ x, y }, { radius }, { world, entity, ships, health }) {
    const ship = ships.nearest(x, y, radius);
    if (ship === null || health.at(ship).now === FULL_HEALTH) return;
    health.at(ship).now = FULL_HEALTH;
    world.despawn(entity);
    spawnKit(world);
  },
});

export const keepTime = system({
  name: "keepTime",
  runIf: everyNTicks(TICK_RATE),
  query: [write(Score), sortBy(Score.kills, "desc")],
  uses: { round: write(Round) },
  run({ world, query, round }) {
    if (--round.secondsLeft > 0) return;
    round.secondsLeft = ROUND_SECONDS;
    const [first, second] = query;
    const killsOf = (pilot) => (pilot === undefined ? 0 : world.get(pilot, Score.kills));
    world.emit(RoundOver, { winner: killsOf(first) > killsOf(second) ? first : null });
    for (const pilot of query) world.replace(pilot, Score);
  },
});
