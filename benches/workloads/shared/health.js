// Entities with a position, which gain and lose a second data component.
import { forEachEntity } from "./calls.js";
import { combine, Population } from "./data.js";
import { body, schema } from "./motion.js";

export const health = { current: 75, max: 100 };

export function spawnPatients({ createWorld, size }) {
  const components = { Position: schema.Position, Health: { current: "i32", max: "i32" } };
  const world = createWorld(components, { capacity: size });
  const placed = Population.spawn(world, size, { Position: body.Position });
  const healthy = new Population(world, placed.entities, { Health: health });
  return {
    world,
    entities: placed.entities,
    count: world.counter(["Position", "Health"]),
    removeOneAtATime: forEachEntity(world.remover("Health")),
    /** Needs every entity to have the component. */
    checksum: () => combine([placed.checksum(), healthy.checksum()]),
  };
}
