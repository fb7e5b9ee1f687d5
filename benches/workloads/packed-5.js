import { double, prepareIteration, publicSuiteEntrants } from "./shared/iteration.js";

const names = [..."ABCDE"];

export default {
  name: "packed_5",
  work: "1,000 entities with components A to E; five passes that each double one.",
  size: 1000,
  entrants: publicSuiteEntrants,
  prepare: (job) => prepareIteration(job, [names], names.map(double)),
};
