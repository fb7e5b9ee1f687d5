// Mutates real packets and gives them a right checksum. `PROPERTY_RUNS` makes it longer.
import { deepStrictEqual, ok } from "node:assert/strict";
import { ANY, ChildOf, component, hierarchy, isEcsError, t, write } from "colonnade";
import { Replica } from "colonnade/client";
import { expect, test } from "vitest";
import { partsOf } from "./play.js";
import { CARRIED, DEFINITIONS, Floor, record } from "./recording.js";
import { drain, Game, MODES, randomness, sealed, seen } from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 60);
const MUTANTS_A_PACKET = 6;
const REFUSALS = ["BAD_PACKET", "PACKET_OUT_OF_ORDER", "REPLICA_MISMATCH"];
const [Clock, Boom] = DEFINITIONS.slice(-2);

function mutated(packet, others, { below, pick }) {
  const body = [...packet.subarray(0, -4)];
  // The manifest is most of some packets, and nearly any change to it ends the reading.
  const place = () => pick([below(body.length + 1), Math.max(0, body.length - below(24))]);
  const long = () => [...Array(below(10)).fill(pick([0x80, 0xff])), pick([0, 1, 0x0f, 0x7f])];
  const mutations = [
    (at) => body.splice(at, 1, body[at] ^ (1 << below(8))),
    (at) => body.splice(at, 1, pick([0, 1, 2, 3, 4, 10, 0x7f, 0x80, 0xff, below(256)])),
    (at) => body.splice(at, 1 + below(4)),
    (at) => body.splice(at, below(2), ...long()),
    (at) => body.splice(at, below(3), ...pick(others).slice(-4 - below(30), -4)),
    (at) => body.splice(at),
  ];
  for (let count = 1 + below(3); count > 0; count--) pick(mutations)(place());
  return sealed(body);
}

/** Reads all that can be read. */
function stateOf(replica) {
  const contents = (reader) => [
    reader.get(Clock),
    seen(reader).map((it) => [it, partsOf(reader, it, CARRIED), [...reader.sources(it, ChildOf)]]),
    [...reader.query(hierarchy(ChildOf))],
  ];
  ok(
    replica.entityCount === seen(replica).length &&
      seen(replica).every((it) => replica.isAlive(it)),
  );
  const cells = replica.tilemap(Floor).data.slice();
  return [
    replica.tick,
    replica.ack(),
    cells,
    contents(replica),
    contents(replica.at(replica.tick - 1.5)),
  ];
}

function fuzz(seed, packets, counts) {
  const random = randomness(seed);
  const replica = new Replica(DEFINITIONS, { historyTicks: random.pick([0, 2, 32]) });
  const events = replica.reader(Boom);
  let heard = 0;
  for (const event of ["add", "remove", "change"]) replica.on(event, ANY, () => heard++);
  replica.on("exit", replica.query(ChildOf), () => heard++);
  const start = random.below(packets.length);
  for (const packet of packets.slice(0, start)) replica.apply(packet);
  for (const packet of packets.slice(start)) {
    const mutants = Array.from({ length: MUTANTS_A_PACKET }, () =>
      mutated(packet, packets, random),
    );
    let before = [stateOf(replica), events.count, heard];
    for (const bytes of [...mutants, packet]) {
      let isApplied = false;
      try {
        isApplied = replica.apply(bytes);
      } catch (error) {
        if (!REFUSALS.some((code) => isEcsError(error, code))) throw error;
      }
      if (isApplied) drain(events);
      const after = [stateOf(replica), events.count, heard];
      if (!isApplied) deepStrictEqual(after, before);
      if (bytes !== packet) counts[Number(isApplied)]++;
      before = after;
    }
  }
}

test.each(MODES)(
  "a mutated %s packet is refused and changes nothing, or leaves a replica that can be read",
  (_, { reliable }) => {
    const [packets, counts] = [record(reliable), [0, 0]];
    for (let seed = 0; seed < RUNS; seed++) {
      try {
        fuzz(seed, packets, counts);
      } catch (cause) {
        throw new Error(`seed ${seed} failed`, { cause });
      }
    }
    expect(Math.min(...counts)).toBeGreaterThan(RUNS / 2);
  },
  0,
);

test("a number that is no member of its enum arrives as the first", () => {
  const Mood = component("Mood", { now: t.enum(["calm", "wild"]) });
  const game = new Game({ components: [Mood] });
  const { replica } = game.join();
  const entity = game.world.spawn(Mood({ now: "wild" }));
  game.send();
  game.world.query(write(Mood)).chunks((mood) => mood.now.fill(17));
  game.send();
  expect(replica.get(entity, Mood.now)).toBe("calm");
});
