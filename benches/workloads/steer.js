import { motionEntrants, prepareMotion } from "./shared/motion.js";

export default {
  name: "steer",
  work: "100,000 entities accelerate toward a target, cap their speed and move: two square roots, two divisions and a branch.",
  size: 100_000,
  entrants: motionEntrants("steer", { kernel: 3.5, f32: 9 }),
  prepare: prepareMotion,
};
