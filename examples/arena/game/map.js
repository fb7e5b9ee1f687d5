import { Body, Bounds, Position, RepairKit, Rock, Solids } from "../shared/definitions.js";

const AREA_PER_SHIP = 200_000;
const AREA_PER_ROCK = 100_000;
const AREA_PER_KIT = 450_000;
const FEWEST_SHIPS = 12;

/**
 * A random place with that much room around it or, in a crowd, the last one tried. It is in whole
 * units, which quantising keeps, so a client bumps into the very same columns as the server.
 */
export function clearPlace(world, room) {
  const reach = world.get(Bounds.radius) - room;
  for (let tries = 1; ; tries++) {
    const [x, y] = [world.random(), world.random()].map((share) =>
      Math.round((2 * share - 1) * reach),
    );
    if (x * x + y * y > reach * reach) continue;
    if (tries > 30 || world.spatial(Solids).count(x, y, room) === 0) return { x, y };
  }
}

export function spawnKit(world) {
  world.spawn(RepairKit, Position(clearPlace(world, 50)), Body({ radius: 14 }));
}

/** Lays out an arena that suits that many ships. */
export function buildMap(world, ships) {
  const area = Math.max(ships, FEWEST_SHIPS) * AREA_PER_SHIP;
  world.set(Bounds.radius, Math.round(Math.sqrt(area / Math.PI)));
  for (let rocks = 0; rocks < area / AREA_PER_ROCK; rocks++) {
    const radius = 28 + 52 * world.random() * world.random();
    world.spawn(Rock, Position(clearPlace(world, radius + 70)), Body({ radius }));
  }
  for (let kits = 0; kits < area / AREA_PER_KIT; kits++) spawnKit(world);
}
