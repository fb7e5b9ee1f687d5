import { colonnade, peers, speedOf } from "../harness/entrants.js";
import { forEachEntity } from "./shared/calls.js";
import { Population, shuffled } from "./shared/data.js";
import { body, schema } from "./shared/motion.js";

export default {
  name: "random_access",
  work: "Add 1 to a field of 100,000 entities, by shuffled handle. Only Colonnade checks that each is alive.",
  size: 100_000,
  entrants: [
    colonnade("cursor", { target: speedOf("oecs", 4) }),
    colonnade("gather and scatter", { options: { bulk: "list" }, target: speedOf("bitecs", 0.5) }),
    ...peers(),
  ],
  prepare({ createWorld, size, options: { bulk } }) {
    const world = createWorld(schema, { capacity: size });
    const bodies = Population.spawn(world, size, body);
    const handles = shuffled(bodies.entities);
    const incrementAll = bulk
      ? world.bulk.incrementer("Position", "x")
      : forEachEntity(world.incrementer("Position", "x"));
    return { run: () => incrementAll(handles), checksum: () => bodies.checksum() };
  },
};
