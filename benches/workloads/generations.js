import { colonnade, inGroup, timeWithin } from "../harness/entrants.js";
import addRemove from "./add-remove.js";
import alternate from "./alternate.js";
import randomAccess from "./random-access.js";

// These keep their entities, so the new handles stay new while they are timed.
const repeated = [randomAccess, addRemove, alternate];

export default {
  name: "generations",
  work: "Calls by handle on 100,000 entities whose indexes have been reused so often that V8 no longer holds a handle as a small integer.",
  size: 100_000,
  entrants: repeated.flatMap(({ name }) =>
    inGroup(name, {}, [
      colonnade("new handles", { options: { repeat: name } }),
      colonnade("generation 300", {
        options: { repeat: name, generation: 300 },
        target: timeWithin("colonnade, new handles"),
      }),
    ]),
  ),
  prepare: (job) => repeated.find(({ name }) => name === job.options.repeat).prepare(job),
};
