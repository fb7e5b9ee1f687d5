// The fog of war: a ship behind a column is in no packet.
import { Position, Rocks } from "../shared/definitions.js";
import { VIEW_RADIUS } from "../shared/rules.js";
import { Ships } from "./definitions.js";

/** Lines beside the direct one count too, so that a ship has arrived before it comes round a corner. */
const SIDES = [0, 24, -24];

function isInSight(rocks, from, to) {
  const apart = Math.hypot(to.x - from.x, to.y - from.y);
  if (apart === 0) return true;
  const [dx, dy] = [(to.x - from.x) / apart, (to.y - from.y) / apart];
  return SIDES.some(
    (side) => rocks.raycast(from.x - dy * side, from.y + dx * side, dx, dy, apart) === null,
  );
}

export function shipsInSight(world, viewer) {
  const [eye, rocks] = [world.get(viewer, Position), world.spatial(Rocks)];
  const near = world.spatial(Ships).within(eye.x, eye.y, VIEW_RADIUS, { except: viewer });
  return new Set(near.filter((ship) => isInSight(rocks, eye, world.get(ship, Position))));
}
