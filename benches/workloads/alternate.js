import { colonnade, peers, timeWithin } from "../harness/entrants.js";
import { combine } from "./shared/data.js";
import { health, spawnPatients } from "./shared/health.js";

export default {
  name: "alternate",
  work: "Add a component to an entity and read it back at once, 100,000 times: the worst case for queued changes.",
  size: 100_000,
  entrants: [colonnade("cursor", { target: timeWithin("oecs", 3) }), ...peers()],
  prepare(job) {
    const { world, entities, count, removeOneAtATime, checksum } = spawnPatients(job);
    const add = world.adder("Health", health);
    const read = world.reader("Health", "current");
    let total = 0;

    return {
      reset() {
        if (count() > 0) removeOneAtATime(entities);
        total += count();
      },
      run() {
        let sum = 0;
        for (let i = 0; i < entities.length; i++) {
          add(entities[i]);
          sum += read(entities[i]);
        }
        total += sum + count();
      },
      checksum: () => combine([checksum(), total]),
    };
  },
};
