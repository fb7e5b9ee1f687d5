import { colonnade, FASTEST_PEER, inGroup, peers, speedOf } from "../harness/entrants.js";
import { forEachEntity } from "./shared/calls.js";
import { combine, onePercent } from "./shared/data.js";
import { schema, spawnUnits } from "./shared/units.js";

const target = speedOf(FASTEST_PEER, 2);
const rivals = (options) => peers("bitecs", "koota").map((peer) => ({ ...peer, options }));

/** Adds 1 to the score of each unit that is marked. */
const reward = {
  name: "reward",
  query: { Score: "write", Unit: "read" },
  row(score, unit) {
    if (unit.marked !== 0) {
      score.value += 1;
    }
  },
};

export default {
  name: "changes",
  work: "Write to 1% of 100,000 entities, then find those that changed and read them. The peers are told of each write; Colonnade is not.",
  size: 100_000,
  entrants: [
    ...inGroup("written by handle", {}, [colonnade(undefined, { target }), ...rivals()]),
    ...inGroup("written in a walk", {}, [
      colonnade("kernel", { options: { walk: true }, target }),
      colonnade("chunks", { options: { walk: true, body: "chunks" } }),
      ...rivals({ walk: true }),
    ]),
  ],
  prepare({ createWorld, size, options: { walk } }) {
    const world = createWorld(schema, { capacity: size });
    const units = spawnUnits(world, size);
    const chosen = onePercent(units.entities);
    world.write(chosen, "Unit", "marked", new Float64Array(chosen.length).fill(1));

    const { increment, addSystem, sumChanged } = world.watch("Score", "value");
    const incrementAll = forEachEntity(increment);
    if (walk) addSystem(reward);
    const write = walk ? world.step : () => incrementAll(chosen);
    // Libraries differ in whether a new reader sees what was there before it.
    sumChanged();

    let total = 0;
    return {
      run() {
        write();
        total += sumChanged();
      },
      checksum: () => combine([units.checksum(), total]),
    };
  },
};
