import { double, prepareIteration, publicSuiteEntrants } from "./shared/iteration.js";

const kinds = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((name) => [name, "Data"]);

export default {
  name: "frag_iter",
  work: "26 components with 100 entities each, all also with Data; one pass doubles Data, and one the last component.",
  size: 100,
  entrants: publicSuiteEntrants,
  prepare: (job) => prepareIteration(job, kinds, [double("Data"), double("Z")]),
};
