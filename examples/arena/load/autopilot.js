import { not } from "colonnade/schema";
import { Gun, Health, Position, Wrecked } from "../shared/definitions.js";
import { GUN } from "../shared/rules.js";

/** What a restless player would do, going by a replica alone. `phase` sets players apart. */
export function autopilot(replica, phase) {
  const course = phase + replica.tick / 90;
  const input = {
    moveX: Math.round(Math.cos(course)),
    moveY: Math.round(Math.sin(course)),
    isFiring: false,
    aim: 0,
    // As a browser does, it looks at a moment between two packets.
    seen: Math.max(replica.tick - 1 - (phase % 1), 0),
  };
  const ship = replica.query(Gun).first;
  if (ship === null) return input;
  const own = replica.get(ship, Position);
  let nearest = GUN.range;
  for (const other of replica.query(Health, not(Wrecked, Gun))) {
    const { x, y } = replica.get(other, Position);
    const distance = Math.hypot(x - own.x, y - own.y);
    if (distance > nearest) continue;
    nearest = distance;
    input.aim = Math.atan2(y - own.y, x - own.x);
    input.isFiring = true;
  }
  return input;
}
