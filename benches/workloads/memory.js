import { atMost, colonnade, peers } from "../harness/entrants.js";
import { body, schema } from "./shared/motion.js";
import { residentBytes } from "./shared/resident.js";

export default {
  name: "memory",
  work: "Resident bytes an entity: 1,000,000 with 16 bytes of data, spawned one at a time, and one query over them.",
  size: 1_000_000,
  entrants: [colonnade(undefined, { target: atMost(44) }), ...peers()].map((entrant) => ({
    ...entrant,
    measures: "bytes",
    perItem: true,
  })),
  prepare({ createWorld, size }) {
    // Held out here, so that no part of the world or its query is collected before the reading.
    const held = {};
    return {
      async bytes() {
        const before = await residentBytes();
        const world = createWorld(schema, { capacity: size });
        const spawn = world.spawner(body);
        for (let i = 0; i < size; i++) spawn();
        Object.assign(held, { world, count: world.counter(Object.keys(body)) });
        held.count();
        return (await residentBytes()) - before;
      },
      checksum: () => held.count(),
    };
  },
};
