import { colonnade, inGroup, speedOf } from "../harness/entrants.js";
import { passes, prepareMotion } from "./shared/motion.js";

export default {
  name: "threads",
  work: "Each kernel on one thread and on two.",
  entrants: Object.keys(passes).flatMap((loop) =>
    [100_000, 1_000_000].flatMap((size) =>
      inGroup(`${loop}, ${size.toLocaleString("en")}`, { size }, [
        colonnade("1 thread", { options: { loop } }),
        colonnade("2 threads", {
          options: { loop, threads: 2 },
          target: speedOf("colonnade, 1 thread"),
        }),
      ]),
    ),
  ),
  prepare: prepareMotion,
};
