import { colonnade, onOneThreadAndTwo, speedOf } from "../harness/entrants.js";

/** Until about as many monsters die as arrive at the hero. */
const SETTLING_TICKS = 1500;

export default {
  name: "horde",
  work: "A whole tick of a survivor game: 5,000 monsters follow a flow field or, in line of sight, the hero; they keep apart, are shot, die and drop loot.",
  size: 5000,
  entrants: [
    ...onOneThreadAndTwo(colonnade("kernels", { target: speedOf("bitecs", 4) }), 7),
    { library: "bitecs" },
  ],
  prepare({ createWorld, size }) {
    const { step, checksum } = createWorld({}, { capacity: 4 * size + 4000 }).horde(size);
    for (let tick = 0; tick < SETTLING_TICKS; tick++) step();
    return { run: step, checksum };
  },
};
