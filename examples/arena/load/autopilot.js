import { not } from "colonnade/schema";
import { Gun, Health, Position, Wrecked } from "../shared/definitions.js";
import { GUN } from "../shared/rules.js";

/** What a restless player would do, going by a prediction's view. `phase` sets players apart. */
export function autopilot({ view, entity }, phase) {
  const course = phase + view.tick / 90;
  const input = { moveX: Math.round(Math.cos(course)), moveY: Math.round(Math.sin(course)) };
  const own = entity && view.tryGet(entity, Position);
  if (!own) return input;
  let nearest = GUN.range;
  view.query(Position, Health, not(Wrecked, Gun)).each(({ x, y }) => {
    const distance = Math.hypot(x - own.x, y - own.y);
    if (distance > nearest) return;
    nearest = distance;
    input.aim = Math.atan2(y - own.y, x - own.x);
    input.isFiring = true;
    input.launches = view.tick >= view.get(entity, Gun.rocketAt);
  });
  return input;
}
