import { prepareIteration, publicSuiteEntrants, swap } from "./shared/iteration.js";

const kinds = ["AB", "ABC", "ABCD", "ABCE"].map((kind) => [...kind]);
const passes = [swap("A", "B"), swap("C", "D"), swap("C", "E")];

export default {
  name: "simple_iter",
  work: "1,000 entities each of AB, ABC, ABCD and ABCE; three passes that swap A and B, C and D, C and E.",
  size: 1000,
  entrants: publicSuiteEntrants,
  prepare: (job) => prepareIteration(job, kinds, passes),
};
