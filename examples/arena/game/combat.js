// Shots, with lag compensation.
import { not, system, write } from "colonnade";
import {
  Gun,
  Health,
  Kill,
  Position,
  Score,
  Shield,
  Shot,
  Wrecked,
} from "../shared/definitions.js";
import { GUN, MAX_REWIND, RESPAWN_TICKS } from "../shared/rules.js";
import { Bot, Input, Past, Solids } from "./definitions.js";

/** The world as the shooter saw it. What a client claims is kept within a fair limit. */
function seenBy(world, shooter, seen) {
  if (world.has(shooter, Bot)) return world;
  const past = world.resource(Past);
  const earliest = Math.max(world.tick - MAX_REWIND, past.oldest);
  const moment = past.at(Math.min(Math.max(seen, earliest), world.tick));
  // A ship that has only just appeared was somewhere else then, or nowhere.
  return moment.isAlive(shooter) && !moment.has(shooter, Wrecked) ? moment : world;
}

/** Hits are found in the past, and hurt in the present. Returns whether this one did. */
function hurt(world, victim, killer) {
  const health = world.tryGet(victim, Health.now);
  if (!health || world.has(victim, Shield)) return false;
  world.set(victim, Health.now, Math.max(health - GUN.damage, 0));
  if (health > GUN.damage) return true;
  world.add(victim, Wrecked({ until: world.tick + RESPAWN_TICKS }));
  world.accessor(victim, write(Score)).deaths++;
  world.accessor(killer, write(Score)).kills++;
  world.emit(Kill, { killer, victim });
  return true;
}

export const shoot = system({
  name: "shoot",
  query: [write(Input), write(Gun), not(Wrecked)],
  each(input, gun, { world, tick, entity: shooter }) {
    // Each input pulls the trigger once, so a client that stalls stops firing.
    const { isFiring } = input;
    input.isFiring = false;
    if (!isFiring || tick < gun.readyAt) return;
    gun.readyAt = tick + GUN.reload;

    const moment = seenBy(world, shooter, input.seen);
    const { x, y } = moment.get(shooter, Position);
    const [dx, dy] = [Math.cos(input.aim), Math.sin(input.aim)];
    const hit = moment.spatial(Solids).raycast(x, y, dx, dy, GUN.range, { except: shooter });
    const victim = hit !== null && hurt(world, hit.entity, shooter) ? hit.entity : null;
    const distance = hit?.distance ?? GUN.range;
    world.emit(Shot, { shooter, victim, x: x + dx * distance, y: y + dy * distance });
  },
});
