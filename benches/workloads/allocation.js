import { getHeapStatistics } from "node:v8";
import { atMost, colonnade } from "../harness/entrants.js";
import { quantile } from "../harness/score.js";
import { prepareMotion } from "./shared/motion.js";

const WARM_UP_TICKS = 300;
const TICKS_A_SAMPLE = 5;
const SAMPLES = 21;

/** The median growth of the heap over a call, which passes over the calls that met a collection. */
function heapGrowth(action) {
  const growths = Array.from({ length: SAMPLES }, () => {
    const before = getHeapStatistics().used_heap_size;
    for (let i = 0; i < TICKS_A_SAMPLE; i++) action();
    return (getHeapStatistics().used_heap_size - before) / TICKS_A_SAMPLE;
  });
  return quantile(growths, 0.5);
}

export default {
  name: "allocation",
  work: "Bytes that a steady tick of `steer` over 100,000 entities allocates on the JavaScript heap. One object for each entity would come to more than a megabyte.",
  size: 100_000,
  // Room for several samples between two collections, even if every entity does allocate.
  v8Flags: ["--min-semi-space-size=256", "--max-semi-space-size=256"],
  entrants: ["kernel", "chunks", "each"].map((body) =>
    colonnade(body, { options: { loop: "steer", body }, measures: "bytes", target: atMost(4096) }),
  ),
  prepare(job) {
    const { run, checksum } = prepareMotion(job);
    return {
      bytes() {
        for (let tick = 0; tick < WARM_UP_TICKS; tick++) run();
        const ofMeasuring = heapGrowth(() => {});
        return Math.max(0, heapGrowth(run) - ofMeasuring);
      },
      checksum,
    };
  },
};
