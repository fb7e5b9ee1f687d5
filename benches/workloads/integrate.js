import { motionEntrants, prepareMotion } from "./shared/motion.js";

export default {
  name: "integrate",
  work: "100,000 entities with `f32` fields: `p += v · dt` in two dimensions.",
  size: 100_000,
  entrants: motionEntrants("integrate", { kernel: 5, f32: 12, chunks: 0.95, each: 0.7 }),
  prepare: prepareMotion,
};
