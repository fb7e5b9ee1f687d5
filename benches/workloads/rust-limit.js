import { colonnade, colonnadeF32, inGroup, speedOf } from "../harness/entrants.js";
import { passes, prepareMotion } from "./shared/motion.js";

function entrants(loop) {
  const options = { loop };
  const single = colonnadeF32("kernel f32", { options, target: speedOf("rust, f32") });
  return [
    colonnade("kernel", { options, target: speedOf("rust") }),
    single,
    { library: "rust", options: { loop, precision: "f64" } },
    { library: "rust", variant: "f32", options: single.options, tolerance: single.tolerance },
  ];
}

export default {
  name: "rust_limit",
  work: "Each kernel on one thread, as a share of the same loop in Rust built for this CPU. 100,000 entities.",
  size: 100_000,
  entrants: Object.keys(passes).flatMap((loop) => inGroup(loop, {}, entrants(loop))),
  prepare: prepareMotion,
};
