import { colonnade, timeWithin } from "../harness/entrants.js";
import { schema } from "./shared/units.js";

export default {
  name: "watched_write",
  work: "Write to one entity by handle, then read the changes. The size of its table should not matter.",
  entrants: [
    colonnade("1,000 rows", { size: 1000 }),
    colonnade("1,000,000 rows", { size: 1_000_000, target: timeWithin("colonnade, 1,000 rows") }),
  ],
  prepare({ createWorld, size }) {
    const world = createWorld(schema, { capacity: size });
    const entity = world.populate(size, { Score: { value: 0 } })[size >> 1];
    const { increment, sumChanged } = world.watch("Score", "value");
    sumChanged();

    let total = 0;
    return {
      run() {
        increment(entity);
        total += sumChanged();
      },
      checksum: () => total,
    };
  },
};
