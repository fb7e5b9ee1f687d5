import {
  bytesWithin,
  colonnade,
  inGroup,
  onOneThreadAndTwo,
  speedOf,
} from "../harness/entrants.js";
import { combine } from "./shared/data.js";
import { tally } from "./shared/horde-rules.js";

/** Until about as many monsters die as arrive at the hero. */
const SETTLING_TICKS = 1500;
const MEASURED_TICKS = 30;
const SERVED = { options: { serves: true } };
const rival = { library: "bitecs" };

export default {
  name: "horde",
  work: "A whole tick of a survivor game: 5,000 monsters follow a flow field or, in line of sight, the hero; they keep apart, are shot, die and drop loot. A server also makes a packet for each of 8 players; bitECS does that with @colyseus/schema.",
  size: 5000,
  entrants: [
    ...inGroup("a server's tick", {}, [
      ...onOneThreadAndTwo(colonnade("kernels", { ...SERVED, target: speedOf("bitecs") })),
      { ...rival, ...SERVED },
    ]),
    ...inGroup("its bytes", { measures: "bytes", ...SERVED }, [
      colonnade(undefined, { target: bytesWithin("bitecs") }),
      rival,
    ]),
    ...inGroup("the simulation alone", {}, [
      ...onOneThreadAndTwo(colonnade("kernels", { target: speedOf("bitecs", 4) }), 7),
      rival,
    ]),
  ],
  prepare({ createWorld, size, options }) {
    const { step, checksum, serve } = createWorld({}, { capacity: 4 * size + 4000 }).horde(size);
    for (let tick = 0; tick < SETTLING_TICKS; tick++) step();
    if (!options.serves) return { run: step, checksum };

    // The first player checks its packets, which is not the server's time.
    let [total, packet] = [0, undefined];
    const { encode, apply, held } = serve((player, bytes) => {
      total += bytes.length;
      if (player === 0) packet = bytes;
    });
    function run() {
      step();
      encode();
    }
    function receive() {
      if (packet !== undefined) apply(packet);
      packet = undefined;
    }
    run();
    receive();
    return {
      run,
      reset: receive,
      bytes() {
        total = 0;
        for (let turn = 0; turn < MEASURED_TICKS; turn++) {
          receive();
          run();
        }
        return total / MEASURED_TICKS;
      },
      checksum() {
        receive();
        const bodies = held();
        const [xs, ys] = ["x", "y"].map((axis) => bodies.map((it) => it[axis]));
        const health = bodies.reduce((sum, it) => sum + it.health, 0);
        return combine([checksum(), tally(xs, ys, [health])]);
      },
    };
  },
};
