import { readFileSync } from "node:fs";
import { ChildOf, component, relation, t, tag } from "colonnade";
import { Replica } from "colonnade/client";
import { afterEach, describe, expect, test, vi } from "vitest";
import { refusal } from "../support/fixtures.js";
import { partsOf } from "./play.js";
import { CARRIED, DEFINITIONS, Floor, record } from "./recording.js";
import { Game, Health, MODES, Position, sealed, seen } from "./support.js";

afterEach(() => vi.restoreAllMocks());

const fixture = (name) =>
  readFileSync(new URL(`fixtures/version-2-${name}.txt`, import.meta.url), "utf8")
    .trim()
    .split(/\r?\n/);
const hex = (bytes) => Buffer.from(bytes).toString("hex");

/** A line for each packet: its bytes, the acknowledgement, and what the replica then holds. */
function lineOf(packet, replica) {
  const parts = seen(replica).map((entity) => [entity, partsOf(replica, entity, CARRIED)]);
  const cells = [...replica.tilemap(Floor).data.entries()].filter(([, it]) => it !== 1);
  const spelt = (_, value) =>
    typeof value === "number" && !Number.isFinite(value) ? `${value}` : value;
  return `${hex(packet)} ${hex(replica.ack())} ${JSON.stringify(parts, spelt)} ${cells}`;
}

describe.each(MODES)("version 2, %s", (name, { reliable }) => {
  test("is what a server writes", () => {
    vi.spyOn(crypto, "getRandomValues").mockImplementation((array) => array.fill(0x0a0b0c0d));
    const lines = [];
    record(reliable, ({ packets, replica }) => lines.push(lineOf(packets.at(-1), replica)));
    expect(lines).toEqual(fixture(name));
  });

  test("is what a client reads", () => {
    const replica = new Replica(DEFINITIONS);
    for (const line of fixture(name)) {
      const packet = Buffer.from(line.split(" ")[0], "hex");
      replica.apply(packet);
      expect(lineOf(packet, replica)).toBe(line);
    }
  });

  test("with any bit flipped or any end cut off is refused, and the next packet is not", () => {
    const replica = new Replica(DEFINITIONS);
    for (const line of fixture(name)) {
      const packet = Buffer.from(line.split(" ")[0], "hex");
      for (let at = 0; at < packet.length; at++) {
        const flipped = packet.map((byte, place) => (place === at ? byte ^ (1 << (at % 8)) : byte));
        refusal(() => replica.apply(flipped), "BAD_PACKET");
        refusal(() => replica.apply(packet.subarray(0, at)), "BAD_PACKET");
      }
      replica.apply(packet);
      expect(lineOf(packet, replica)).toBe(line);
    }
  });
});

test("a client names another version, and what is no bytes", () => {
  const [packet] = record(true);
  const replica = new Replica(DEFINITIONS);
  refusal(() => replica.apply(sealed([1, ...packet.slice(1, -4)])), "REPLICA_MISMATCH", /format 1/);
  for (const other of [new Blob([packet]), "text", [...packet], undefined]) {
    refusal(() => replica.apply(other), "INVALID_ARGUMENT", /binaryType/);
  }
  expect(replica.apply(Buffer.from([0, ...packet]).subarray(1))).toBe(true);
});

test.each([
  ["is missing", tag("Other"), /replicates "Thing", which this replica lacks/],
  ["has another field", component("Thing", { b: t.enum(["x", "y"]) }), /server's Thing/],
  ["has other members", component("Thing", { a: t.enum(["y", "x"]) }), /server's Thing/],
  [
    "is of another kind",
    relation("Thing", { fields: { a: t.enum(["x", "y"]) } }),
    /server's Thing/,
  ],
])("a replica says so if a definition %s", (_, own, message) => {
  const game = new Game({ components: [Position, component("Thing", { a: t.enum(["x", "y"]) })] });
  const { packets } = game.join();
  game.world.spawn(Position);
  game.encode();
  const replica = new Replica([own, Position]);
  refusal(() => replica.apply(packets[0]), "REPLICA_MISMATCH", message);
  expect(replica.entityCount).toBe(0);
});

test("a reliable packet out of turn is refused, and resync mends that", () => {
  const game = new Game({ components: [Health] });
  const { peer, replica, packets } = game.join();
  game.tick(2);
  const entity = game.world.spawn(Health);
  game.encode();
  game.encode();
  for (const [to, at] of [
    [replica, 1],
    [replica, 3],
    [new Replica([Health]), 2],
  ]) {
    refusal(() => to.apply(packets[at]), "PACKET_OUT_OF_ORDER", /resync/);
  }
  peer.resync();
  game.tick();
  expect(seen(replica)).toEqual([entity]);
});

test("a replica goes on with a new connection, and passes over the old one's late packets", () => {
  const [old, young] = [1, 2].map((now) => {
    const game = new Game({ components: [Health, ChildOf] });
    return { game, entity: game.world.spawn(Health({ now })), ...game.join({ reliable: false }) };
  });
  for (let i = 0; i < 9; i++) old.game.encode();
  young.game.encode();
  const applied = [old.packets[5], young.packets[0], old.packets[8]].map((it) =>
    old.replica.apply(it),
  );
  expect([applied, old.replica.get(young.entity, Health.now)]).toEqual([[true, true, false], 2]);
});
