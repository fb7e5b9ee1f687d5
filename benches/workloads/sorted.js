import { colonnade, FASTEST_PEER, inGroup, peers, speedOf } from "../harness/entrants.js";
import { noise, onePercent } from "./shared/data.js";
import { SCORES, schema, spawnUnits } from "./shared/units.js";

const entrants = [
  colonnade(undefined, { target: speedOf(FASTEST_PEER, 2) }),
  ...peers("bitecs", "koota"),
];

export default {
  name: "sorted",
  work: "Walk 100,000 entities in the order of a field. The peers keep their list, and sort it again only when a write has set a flag.",
  size: 100_000,
  entrants: [
    ...inGroup("no keys changed", {}, entrants),
    ...inGroup("1% of keys changed", { options: { rekey: true } }, entrants),
  ],
  prepare({ createWorld, size, options: { rekey } }) {
    const world = createWorld(schema, { capacity: size });
    const units = spawnUnits(world, size);
    const chosen = rekey ? onePercent(units.entities) : [];
    const setScore = world.writer("Score", "value");
    const digestInOrder = world.sortedDigest(["Score", "value"], ["Unit", "id"]);

    let draws = 0;
    let digest = 0;
    return {
      run() {
        for (let i = 0; i < chosen.length; i++) {
          draws = (draws + 1) | 0;
          setScore(chosen[i], Math.floor(noise(draws) * SCORES));
        }
        digest = digestInOrder(digest, chosen.length > 0);
      },
      checksum: () => digest,
    };
  },
};
