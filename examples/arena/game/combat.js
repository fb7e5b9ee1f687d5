// What shots and rockets hit, and the harm that they do.
import { system, write } from "colonnade";
import {
  Blast,
  Body,
  Health,
  Hit,
  Kill,
  Position,
  Rocket,
  Score,
  Shield,
  Shot,
  Solids,
  Wrecked,
} from "../shared/definitions.js";
import { GUN, RESPAWN_TICKS, ROCKET } from "../shared/rules.js";
import { Past, Ships } from "./definitions.js";

function hurt(world, victim, killer, damage) {
  const health = world.tryGet(victim, Health.now);
  if (!health || world.has(victim, Shield)) return;
  world.set(victim, Health.now, Math.max(health - damage, 0));
  world.emit(Hit, { victim });
  if (health > damage) return;
  world.add(victim, Wrecked({ until: world.tick + RESPAWN_TICKS }));
  world.accessor(victim, write(Score)).deaths++;
  // A rocket flies on when its pilot has left.
  if (killer !== null) world.accessor(killer, write(Score)).kills++;
  world.emit(Kill, { killer, victim });
}

/** A shot starts where its ship is, and hits what was on the shooter's screen. */
export const judgeShots = system({
  name: "judgeShots",
  events: Shot,
  uses: { past: Past },
  each({ shooter, angle }, { world, past }) {
    const { x, y } = world.get(shooter, Position);
    const solids = past.seenBy(shooter).spatial(Solids);
    const hit = solids.raycast(x, y, Math.cos(angle), Math.sin(angle), GUN.range, {
      except: shooter,
    });
    if (hit !== null) hurt(world, hit.entity, shooter, GUN.damage);
  },
});

/** A client knows other ships only as they were, so it does not predict this. */
export const strike = system({
  name: "strike",
  query: [Rocket, Position, Body],
  uses: { Blast, ships: Ships },
  kernel({ by }, p, { radius }, { entity, despawn, Blast, ships }) {
    if (ships.nearest(p.x, p.y, radius, { except: by }) === null) return;
    Blast.emit({ rocket: entity, by, x: p.x, y: p.y });
    despawn(entity);
  },
});

export const judgeBlasts = system({
  name: "judgeBlasts",
  events: Blast,
  uses: { ships: Ships },
  each({ by, x, y }, { world, ships }) {
    for (const ship of ships.within(x, y, ROCKET.blast, { except: by }))
      hurt(world, ship, by, ROCKET.damage);
  },
});
