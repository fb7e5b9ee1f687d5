import { colonnade, inGroup, peers, speedOf } from "../harness/entrants.js";
import { forEachEntity, singleCallEntrants } from "./shared/calls.js";
import { combine } from "./shared/data.js";
import { health, spawnPatients } from "./shared/health.js";

const entrants = ({ single, bulk } = {}) => [
  ...singleCallEntrants("piecs", single),
  colonnade("bulk by list", { options: { bulk: "list" }, target: speedOf("piecs", bulk) }),
  colonnade("bulk by query", { options: { bulk: "query" }, target: speedOf("piecs", bulk) }),
  ...peers(),
  { library: "oecs", variant: "bulk by table", options: { bulk: "query" } },
];

export default {
  name: "add_remove",
  work: "Add a data component and its values to every entity, count them, remove it, count again.",
  entrants: [
    ...inGroup("100,000", { size: 100_000 }, entrants({ single: 1, bulk: 4 })),
    ...inGroup("1,000", { size: 1000 }, entrants()),
  ],
  prepare(job) {
    const { world, entities, count, removeOneAtATime, checksum } = spawnPatients(job);
    const [addAll, removeAll] = job.options.bulk
      ? [world.bulk.adder("Health", health, ["Position"]), world.bulk.remover("Health")]
      : [forEachEntity(world.adder("Health", health)), removeOneAtATime];
    let counted = 0;

    return {
      run() {
        addAll(entities);
        counted += count();
        removeAll(entities);
        counted += count();
      },
      checksum() {
        addAll(entities);
        const values = checksum();
        removeAll(entities);
        return combine([values, counted, count()]);
      },
    };
  },
};
