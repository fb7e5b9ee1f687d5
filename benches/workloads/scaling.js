import { colonnade, colonnadeF32, inGroup, speedOf } from "../harness/entrants.js";
import { prepareMotion } from "./shared/motion.js";

const loop = "integrate";
const target = speedOf("colonnade, chunks");

export default {
  name: "scaling",
  work: "`integrate` from 1,000 to 10,000,000 entities. Times are for one entity.",
  entrants: [1e3, 1e4, 1e5, 1e6, 1e7].flatMap((size) =>
    inGroup(size.toLocaleString("en"), { size, perItem: true }, [
      colonnade("kernel", { options: { loop }, target }),
      colonnadeF32("kernel f32", { options: { loop }, target }),
      colonnade("chunks", { options: { loop, body: "chunks" } }),
    ]),
  ),
  prepare: prepareMotion,
};
