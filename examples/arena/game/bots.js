// Bots write the same `Input` as players do, from two kernels.
import { not, system, write } from "colonnade";
import { Bounds, Health, Input, Position, Solids, Wrecked } from "../shared/definitions.js";
import { FULL_HEALTH, GUN } from "../shared/rules.js";
import { Bot, Kits, Ships } from "./definitions.js";

const NAMES = "Doric Ionic Plinth Frieze Volute Abacus Metope Cornice Stoa Tholos Dentil Flute";

export function botName(number) {
  const names = NAMES.split(" ");
  const lap = Math.floor(number / names.length);
  return `${names[number % names.length]}${lap > 0 ? ` ${lap + 1}` : ""}`;
}

/** The same angle, between -π and π. */
const wrap = (angle) => angle - Math.round(angle / (2 * Math.PI)) * 2 * Math.PI;
const bearing = (from, to) => Math.atan2(to.y - from.y, to.x - from.x);

/** To a kit if it is hurt, or else around the nearest ship, or else anywhere. */
export const roam = system({
  name: "roam",
  query: [Position, Health, write(Bot), write(Input), not(Wrecked)],
  uses: {
    ships: Ships,
    kits: Kits,
    position: Position,
    Bounds,
    hurt: FULL_HEALTH / 2,
    wrap,
    bearing,
  },
  kernel(p, health, bot, input, context) {
    const { entity, random, ships, kits, position, Bounds, hurt, wrap, bearing } = context;
    const SIGHT = 600;
    const FIGHTING_DISTANCE = 280;
    const PACE = 0.7;
    if (random() < 0.008) bot.side = -bot.side;

    const kit = health.now < hurt ? kits.nearest(p.x, p.y, SIGHT) : null;
    const prey = ships.nearest(p.x, p.y, SIGHT, { except: entity });
    let wanted = bot.course + bot.side * 0.1;
    if (kit !== null) wanted = bearing(p, position.at(kit));
    else if (Math.hypot(p.x, p.y) > Bounds.radius - 90) wanted = Math.atan2(-p.y, -p.x);
    else if (prey !== null) {
      const there = position.at(prey);
      const nearness = FIGHTING_DISTANCE / Math.hypot(there.x - p.x, there.y - p.y);
      wanted = bearing(p, there) + bot.side * Math.min(nearness * nearness, 1.7) * 1.5;
    }
    bot.course = wrap(bot.course + wrap(wanted - bot.course) * 0.12);
    input.moveX = Math.cos(bot.course) * PACE;
    input.moveY = Math.sin(bot.course) * PACE;
  },
});

/** Its aim trails behind a ship that moves, so a player can dodge. */
export const hunt = system({
  name: "hunt",
  query: [Position, Bot, write(Input), not(Wrecked)],
  uses: { ships: Ships, solids: Solids, position: Position, range: GUN.range, wrap, bearing },
  kernel(p, bot, input, { entity, random, ships, solids, position, range, wrap, bearing }) {
    const prey = ships.nearest(p.x, p.y, range * 0.8, { except: entity });
    const wanted = prey === null ? bot.course : bearing(p, position.at(prey));
    const error = wrap(wanted - input.aim);
    input.aim = wrap(input.aim + error * 0.14 + (random() - 0.5) * 0.05);
    input.isFiring = false;
    if (prey === null || Math.abs(error) > 0.3 || random() > 0.04) return;
    const ahead = solids.raycast(p.x, p.y, Math.cos(wanted), Math.sin(wanted), range, {
      except: entity,
    });
    input.isFiring = ahead !== null && ahead.entity === prey;
  },
});
