import { colonnade, FASTEST_PEER, onOneThreadAndTwo, speedOf } from "../harness/entrants.js";
import { forestPeers, plantForest, schema } from "./shared/forest.js";

export default {
  name: "hierarchy",
  work: "Set the global position of each of 100,000 entities to its parent's plus its own local one, parents first, in trees of 1,000. The peers keep an array of parents, and a list that they sort once.",
  size: 100_000,
  entrants: [
    ...onOneThreadAndTwo(colonnade("kernel", { target: speedOf(FASTEST_PEER, 2) })),
    colonnade("each", { options: { body: "each" }, target: speedOf(FASTEST_PEER, 2) }),
    ...forestPeers,
  ],
  prepare({ createWorld, size }) {
    const world = createWorld(schema, { capacity: size, onlyWalks: true });
    let nodes;
    let propagate;
    return {
      run() {
        // Planted by the first, untimed call, so that the limit on a peer's time covers it.
        nodes ??= plantForest(world, size).nodes;
        propagate ??= world.propagator();
        propagate();
      },
      checksum: () => nodes.checksum(),
    };
  },
};
