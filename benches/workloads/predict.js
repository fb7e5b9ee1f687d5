import { atMost, colonnade, inGroup } from "../harness/entrants.js";

const pair = { x: "f32", y: "f32" };
const schema = { Position: pair, Velocity: pair };
const TENTH_OF_A_FRAME = 1e9 / 60 / 10;
const PEERS = 200;

const timing = (variant, timed, details) => colonnade(variant, { options: { timed }, ...details });

export default {
  name: "predict",
  work: "A client has 1,000 moving entities in view, gets a packet for each tick, and runs 9 ticks of its own ship and shots again for each. A frame also interpolates the view.",
  size: 1000,
  // Much of its code runs once a frame, and V8 takes some seconds to optimise that.
  pace: { warmUp: 5e9 },
  entrants: [
    ...inGroup("a client", {}, [
      timing("a packet and its frame", "packet", { targetInPage: atMost(TENTH_OF_A_FRAME) }),
      timing("apply alone", "apply"),
    ]),
    ...inGroup("the server, for each input", { size: PEERS, perItem: true }, [
      timing("receive", "receive", { target: atMost(2000) }),
    ]),
  ],
  prepare({ createWorld, size, options: { timed } }) {
    const isOfServer = timed === "receive";
    const match = createWorld(schema, { capacity: size + 100 }).predict(
      isOfServer ? { entities: 0, peers: size } : { entities: size, peers: 1 },
    );
    const { serve, apply, update, receive, checksum } = match;
    const [before, during] = {
      packet: [
        [receive, serve],
        [apply, update],
      ],
      apply: [[update, receive, serve], [apply]],
      receive: [[serve, apply, update], [receive]],
    }[timed];
    const doing = (steps) => () => {
      for (const step of steps) step();
    };
    const [reset, run] = [doing(before), doing(during)];
    for (let tick = 0; tick < 120; tick++) doing([reset, run])();
    match.expectLead(9);
    return { reset, run, checksum };
  },
};
