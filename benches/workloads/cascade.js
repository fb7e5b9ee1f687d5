import { inGroup } from "../harness/entrants.js";
import { forEachEntity } from "./shared/calls.js";
import { forestEntrants, plantForest, schema } from "./shared/forest.js";

export default {
  name: "cascade",
  work: "Despawn the roots of trees of 1,000 entities, which takes their descendants too, and count what is left.",
  entrants: [
    ...inGroup("100,000", { size: 100_000 }, forestEntrants(2)),
    // bitECS makes a component for each parent, and needs a smaller size to finish in time.
    ...inGroup("1,000", { size: 1000 }, forestEntrants()),
  ],
  // Planting is untimed and takes longer than the work.
  pace: { warmUp: 50e6, round: 5e6 },
  prepare({ createWorld, size }) {
    const world = createWorld(schema, { capacity: size });
    const count = world.counter(["Local"]);
    const despawnAll = forEachEntity(world.despawn);
    let roots;
    let despawned = 0;
    return {
      reset() {
        roots = plantForest(world, size).roots;
        despawned += count();
      },
      run() {
        despawnAll(roots);
        despawned -= count();
      },
      checksum: () => despawned,
    };
  },
};
