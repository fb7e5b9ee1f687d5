import { colonnade, inGroup, speedOf, timeWithin } from "../harness/entrants.js";
import { Population } from "./shared/data.js";
import { body, schema } from "./shared/motion.js";

const COPY = "colonnade, copying the bytes";
const doing = (variant, work, target) => colonnade(variant, { options: { work }, target });

export default {
  name: "snapshot",
  work: "Take a snapshot of 100,000 entities and restore it in place. The copy is of that snapshot, into a new array and back into an old one.",
  size: 100_000,
  entrants: [
    ...inGroup("against a peer", {}, [
      doing("take and restore", "both", speedOf("bitecs", 10)),
      { library: "bitecs", options: { work: "both" } },
    ]),
    ...inGroup("against a copy", {}, [
      doing("take and restore", "both", timeWithin(COPY, 4)),
      doing("take", "take", timeWithin(COPY)),
      doing("restore", "restore", timeWithin(COPY)),
      doing("hash", "hash", timeWithin(COPY, 4)),
      doing("copying the bytes", "copy"),
    ]),
  ],
  prepare({ createWorld, size, options }) {
    const world = createWorld(schema, { capacity: size });
    const bodies = Population.spawn(world, size, body);
    const { take, restore, hash } = world.saver();
    const first = take();
    const old = first.slice();
    const works = {
      both: () => restore(take()),
      take,
      restore: () => restore(first),
      hash,
      copy: () => old.set(first.slice()),
    };
    const work = works[options.work];
    return {
      run: () => void work(),
      checksum() {
        const saved = take();
        world.write(bodies.entities, "Position", "x", new Float64Array(size));
        restore(saved);
        return bodies.checksum();
      },
    };
  },
};
