import {
  bytesWithin,
  colonnade,
  inGroup,
  onOneThreadAndTwo,
  speedOf,
} from "../harness/entrants.js";
import { combine, noise, weigh } from "./shared/data.js";

const SIDE = 1000;
const RADIUS = 185;
const MAX_SPEED = 100;
const MEASURED_TICKS = 30;
const RIVAL = "colyseus";
/** Its clients share the server's heap, so they keep no more than they must. */
const UNRELIABLE = { reliable: false, historyTicks: 0 };

const pair = { x: "f32", y: "f32" };
const schema = { Position: pair, Velocity: pair };

const rival = { library: RIVAL };
const quantised = (target) =>
  colonnade("quantised", { options: { step: 0.01 }, tolerance: 1e-6, target });
const unreliable = (target) => colonnade("unreliable", { options: UNRELIABLE, target });
const withOptions = (options, entrants) =>
  entrants.map((entrant) => ({ ...entrant, options: { ...entrant.options, ...options } }));

function startingBodies(count) {
  const column = (place, least, range) =>
    Float32Array.from({ length: count }, (_, i) => least + noise(place * count + i) * range);
  const [x, y] = [0, 1].map((place) => column(place, 0, SIDE));
  const [vx, vy] = [2, 3].map((place) => column(place, -MAX_SPEED, 2 * MAX_SPEED));
  return { x, y, vx, vy };
}

/** Client `n` looks out from body `n`. */
function inSight({ x, y }, client) {
  const isNear = (body) => (x[body] - x[client]) ** 2 + (y[body] - y[client]) ** 2 <= RADIUS ** 2;
  return [...x.keys()].filter(isNear);
}

export default {
  name: "replicate",
  work: "10,000 entities move, and each of 200 clients gets a packet about the 9% that it sees. Colonnade works out who sees what in every tick; the views of @colyseus/schema never change.",
  size: 10_000,
  entrants: [
    ...inGroup("a tick", {}, [
      ...onOneThreadAndTwo(colonnade(undefined, { target: speedOf(RIVAL) }), 10),
      quantised(speedOf(RIVAL)),
      unreliable(speedOf(RIVAL)),
      rival,
    ]),
    ...inGroup("its bytes", { measures: "bytes" }, [
      colonnade(undefined, { target: bytesWithin(RIVAL, 0.7) }),
      quantised(bytesWithin(RIVAL, 0.4)),
      unreliable(bytesWithin(RIVAL)),
      rival,
      { ...rival, variant: "quantised to 0.015", options: { bits: 16 }, tolerance: 1e-6 },
    ]),
    // Its clients lag by design, so there is nothing to compare them with.
    ...inGroup("1,200 bytes a packet", {}, [
      colonnade("unreliable", { options: { ...UNRELIABLE, step: 0.01, maxBytes: 1200 } }),
    ]),
    ...inGroup(
      "1,000 clients",
      {},
      withOptions({ clients: 1000 }, [
        ...onOneThreadAndTwo(colonnade(undefined, { target: speedOf(RIVAL) })),
        rival,
      ]),
    ),
    ...inGroup(
      "decoding a packet",
      {},
      withOptions({ clients: 1, decodes: true }, [
        colonnade(undefined, { target: speedOf(RIVAL, 2) }),
        quantised(speedOf(RIVAL)),
        colonnade("no history", { options: { historyTicks: 0 }, target: speedOf(RIVAL) }),
        rival,
      ]),
    ),
  ],
  prepare({ createWorld, size, options }) {
    const { reliable = true, decodes = false } = options;
    const bodies = startingBodies(size);
    const count = Math.min(options.clients ?? 200, size);
    const sights = Array.from({ length: count }, (_, client) => inSight(bodies, client));
    const packets = [];
    const scene = { bodies, sights, side: SIDE, radius: RADIUS };
    const server = createWorld(schema, { capacity: size }).serve(
      scene,
      options,
      (client, bytes) => {
        packets[client] = bytes;
      },
    );
    // One client checks the packets. Unreliable ones must all answer, which is not the server's time.
    const clients = Array.from({ length: reliable ? 1 : count }, server.newClient);
    const acks = [];
    function receive() {
      clients.forEach((client, at) => {
        if (packets[at] !== undefined) acks[at] = client.apply(packets[at]);
      });
      packets.length = 0;
    }
    const tick = () => server.tick(acks);
    receive();

    return {
      run: decodes ? receive : tick,
      reset: decodes ? tick : receive,
      bytes() {
        let total = 0;
        for (let turn = 0; turn < MEASURED_TICKS; turn++) {
          receive();
          tick();
          for (const packet of packets) total += packet.length;
        }
        return total / MEASURED_TICKS;
      },
      checksum() {
        receive();
        const now = server.positions();
        const stayed = inSight(now, 0).filter((body) => sights[0].includes(body));
        const received = stayed.flatMap((body) => Object.values(clients[0].position(body) ?? {}));
        return combine([weigh(now.x), weigh(now.y), weigh(received)]);
      },
    };
  },
};
