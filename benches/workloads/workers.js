import { colonnade, inGroup, speedOf } from "../harness/entrants.js";
import { passes, prepareMotion, schema } from "./shared/motion.js";

export default {
  name: "workers",
  work: "Each pass as a JavaScript module's function, on the calling thread and on two workers.",
  entrants: Object.keys(passes).flatMap((loop) =>
    [100_000, 1_000_000].flatMap((size) =>
      inGroup(`${loop}, ${size.toLocaleString("en")}`, { size }, [
        colonnade("1 thread", { options: { loop, body: "parallel" } }),
        colonnade("2 workers", {
          options: { loop, body: "parallel", workers: 2 },
          target: speedOf("colonnade, 1 thread"),
        }),
      ]),
    ),
  ),
  async prepare({ createWorld, size, options }) {
    const world = createWorld(schema, { capacity: size });
    if (options.workers) await world.attachWorkers(options.workers);
    return prepareMotion({ createWorld: () => world, size, options });
  },
};
