import { colonnade, inGroup } from "../harness/entrants.js";
import { Population } from "./shared/data.js";
import { body, passes, schema } from "./shared/motion.js";

const TICKS = 8;

export default {
  name: "rollback",
  work: "Roll 10,000 steering entities back 8 ticks and simulate those again, which keeps each of them anew.",
  size: 10_000,
  entrants: [
    ...inGroup("rolled back", {}, [colonnade("and 8 ticks", { options: { rollsBack: true } })]),
    ...inGroup("8 ticks", {}, [
      colonnade("with history", { options: { keeps: true } }),
      colonnade("without"),
    ]),
  ],
  prepare({ createWorld, size, options: { rollsBack, keeps = rollsBack } }) {
    const world = createWorld(schema, { capacity: size });
    const bodies = Population.spawn(world, size, body);
    world.addSystem(passes.steer);
    const rewind = keeps && world.rewinder(TICKS);
    const simulate = () => {
      for (let tick = 0; tick < TICKS; tick++) world.step();
    };
    simulate();
    return {
      run() {
        if (rollsBack) rewind();
        simulate();
      },
      checksum: () => bodies.checksum(),
    };
  },
};
