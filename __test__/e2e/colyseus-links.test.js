// Bad links, under the transport's default pings.
import "../integrations/colyseus/use-ws.js";
import { matchMaker } from "@colyseus/core";
import { component, t } from "colonnade";
import { Replica } from "colonnade/client";
import { expect, test } from "vitest";
import { Arena } from "../integrations/colyseus/arena.js";
import { Purse } from "../integrations/colyseus/definitions.js";
import { eventually, newSession, serve } from "../integrations/colyseus/support.js";
import { startRelay } from "./colyseus/relay.js";

async function enterByRelay(settings, bytesPerSecond, replica) {
  const { port } = await serve(
    class extends Arena {
      constructor() {
        super();
        Object.assign(this, settings);
      }
    },
  );
  const relay = await startRelay(port, bytesPerSecond);
  const ann = newSession(relay.client, replica);
  await ann.enter(relay.client.create("arena", { name: "ann" }));
  return { relay, ann, room: matchMaker.getLocalRoomById(ann.room.roomId) };
}

async function expectToPlay(ann) {
  ann.send("pay", 3);
  await eventually(() => expect(ann.replica.get(ann.entity, Purse.gold)).toBe(3));
}

test("after a half-open drop it is back before the server's pings would have noticed", async () => {
  const { relay, ann, room } = await enterByRelay({ reconnectSeconds: 3 });
  relay.cutClients();
  await eventually(() => expect(ann.statuses.slice(2)).toEqual(["rejoining", "playing"]));
  await expectToPlay(ann);
  expect([room.log.slice(2), room.errors]).toEqual([[["rejoin", "ann"]], []]);
});

test("it notices a link that has died in silence, and rejoins past an attempt that hangs", async () => {
  const { relay, ann, room } = await enterByRelay({ reconnectSeconds: 20 });
  relay.isDead = true;
  await eventually(() => expect(ann.status).toBe("rejoining"));
  await eventually(() => expect(room.players[0].client).toBe(null));
  relay.isDead = false;
  await expectToPlay(ann);
  expect([room.log.slice(2), ann.closes]).toEqual([[["rejoin", "ann"]], []]);
});

test("without reconnectSeconds such a link closes it with an error", async () => {
  const { relay, ann } = await enterByRelay({});
  relay.isDead = true;
  await eventually(() => expect(ann.closes).toEqual([[1006, "CONNECTION_LOST"]]));
});

test("a room that sends no packets is not taken for dead", async () => {
  const { ann, room } = await enterByRelay({ reconnectSeconds: 20 });
  room.ticksPerPacket = 10_000;
  let beats = 0;
  ann.onMessage("$colonnade", ({ kind }) => (beats += Number(kind === "beat")));
  await eventually(() => expect(beats).toBeGreaterThan(7));
  expect(ann.statuses).toEqual(["joining", "playing"]);
});

test("a slow client gets a first state that outlasts the pings and its own patience", async () => {
  const Place = component("Place", { x: t.f64(), y: t.f64(), z: t.f64() });
  const components = [Place, Purse];
  const settings = {
    reconnectSeconds: 20,
    replication: { components },
    onStart() {
      for (let at = 1; at <= 60_000; at++)
        this.world.spawn(Place({ x: Math.sin(at), y: Math.cos(at), z: Math.tan(at) }));
    },
    onPlayerJoin({ peer }) {
      peer.update({ entity: this.world.spawn(Purse) });
    },
  };
  const { relay, ann } = await enterByRelay(settings, 100_000, new Replica(components));
  await expectToPlay(ann);
  // Pings give up after 9 seconds at most.
  expect(relay.bytesDown).toBeGreaterThan(1_200_000);
  expect([ann.replica.entityCount, ann.statuses]).toEqual([60_001, ["joining", "playing"]]);
});
