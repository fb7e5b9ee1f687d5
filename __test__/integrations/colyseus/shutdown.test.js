import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { matchMaker } from "@colyseus/core";
import { objectComponent, World } from "colonnade";
import { expect, test } from "vitest";
import { pack, unpack } from "../../../dist/integrations/colyseus/hand-over-state.js";
import { Arena } from "./arena.js";
import { Purse, shared } from "./definitions.js";
import { oddValues } from "./odd-values.js";
import { eventually, newSession, serve } from "./support.js";

class Keeper extends Arena {
  async onHandOverFailed(error, snapshot) {
    await new Promise((resolve) => setTimeout(resolve, 20));
    this.definitions = this.world.definitions();
    this.kept = { error, snapshot, hash: snapshot && this.world.hash() };
  }
}

test("with no other process, everyone is told and the game is offered its snapshot", async () => {
  const { join, shutDown } = await serve(Keeper);
  const [ann, room] = await join("ann");
  room.paused = true;
  ann.send("pay", 9);
  await shutDown();

  const { error, snapshot, hash } = room.kept;
  expect(error).toMatchObject({
    code: "HANDOVER_FAILED",
    message: expect.stringContaining("no other process"),
  });
  expect(room.errors).toEqual([error]);
  expect(room.log.slice(2)).toEqual([
    ["leave", "ann"],
    ["close", "ended"],
  ]);
  await eventually(() => expect(ann.closes).toEqual([[4002, "HANDOVER_FAILED"]]));
  const world = new World();
  world.register(...room.definitions);
  world.restore(snapshot);
  expect([world.hash(), world.get(ann.entity, Purse.gold)]).toEqual([hash, 9]);
});

test("a world that cannot be saved fails by name, and does not hold up the shutdown", async () => {
  const { join, shutDown } = await serve(Keeper);
  const [, room] = await join("ann");
  room.world.spawn(objectComponent("Socket", () => ({}))());
  await shutDown();
  expect(room.kept).toMatchObject({
    error: { cause: { code: "NOT_SAVABLE" } },
    snapshot: undefined,
  });
  expect(room.kept.error.message).toContain("Socket");
});

test.each([
  ["cannot be cloned", () => () => "hello", "could not be cloned"],
  ["is too large", () => new Uint8Array(2 ** 28), "257 MiB, and the limit is 256"],
])("a room whose userData %s fails, and the snapshot is kept", async (_, make, reason) => {
  const { join, shutDown } = await serve(Keeper);
  const [, room] = await join("ann");
  room.players[0].userData.extra = make();
  await shutDown();
  expect(room.kept.error.message).toContain(reason);
  expect(room.kept.snapshot).toBeInstanceOf(Uint8Array);
});

test("a room can end instead of moving", async () => {
  const { join, shutDown } = await serve(
    class extends Keeper {
      onBeforeShutdown() {
        this.disconnect();
      }
    },
  );
  const [ann, room] = await join("ann");
  await shutDown();
  await eventually(() => expect(ann.closes).toEqual([[4000, undefined]]));
  expect([room.kept, room.errors, room.log.at(-1)]).toEqual([undefined, [], ["close", "ended"]]);
});

test("the notices of version 2 stay as they are", async () => {
  const { client, shutDown } = await serve(Arena);
  const [plain, notices] = [await client.create("arena"), []];
  const [player] = matchMaker.getLocalRoomById(plain.roomId).players;
  plain.onMessage("$c", () => {});
  plain.onMessage("$colonnade", (notice) => {
    notices.push(notice);
    if (notice.kind === "moving") plain.send("$colonnade", { kind: "quiet" });
    if (notice.kind === "failed") plain.leave();
  });
  plain.send("$colonnade", { kind: "hello", version: 2 });
  await eventually(() => expect(notices).toHaveLength(2));
  await shutDown();
  expect(notices).toEqual([
    { kind: "welcome", reconnectSeconds: 0, maxMessageBytes: 4096 },
    { kind: "entity", entity: player.entity },
    { kind: "moving", seconds: 23 },
    { kind: "failed", code: "HANDOVER_FAILED", message: expect.any(String) },
  ]);
});

const parcel = (version) =>
  readFileSync(new URL(`fixtures/parcel-${version}.txt`, import.meta.url), "utf8").trim();
const fixture = parcel(2);

/** As a process that shuts down does. */
async function offer(text) {
  const ticket = randomUUID();
  await matchMaker.presence.hset(`colonnade:handover:${ticket}`, "unclaimed", "1");
  await matchMaker.presence.hset(`colonnade:handover:${ticket}`, "parcel", text);
  return { "colonnade:ticket": ticket };
}

test.each([1, 2])("a room in format %i goes on, and its ticket works once", async (version) => {
  const { client } = await serve(Arena);
  const ticket = await offer(parcel(version));
  const { roomId } = await matchMaker.createRoom("arena", ticket);
  const ann = newSession(client);
  await ann.enter(client.reconnect("fixture:secret"));
  expect([roomId, ann.room.sessionId]).toEqual(["fixture", "ann"]);
  expect(ann.replica.get(ann.entity, Purse.gold)).toBe(12);
  await expect(matchMaker.createRoom("arena", ticket)).rejects.toThrow(/has been taken back/);
  expect(await matchMaker.query()).toMatchObject([{ roomId: "fixture", clients: 1 }]);
});

test("a room goes on in a release that has no interest any more", async () => {
  await serve(
    class extends Arena {
      replication = { components: [Purse] };

      createWorld(options) {
        const world = super.createWorld(options);
        world.register(...shared);
        return world;
      }
    },
  );
  const { roomId } = await matchMaker.createRoom("arena", await offer(fixture));
  expect(matchMaker.getLocalRoomById(roomId).players[0].peer.radius).toBe(0);
});

test("format 2 holds whatever a structured clone does", async () => {
  await serve(Arena);
  const { roomId } = await matchMaker.createRoom("arena", await offer(fixture));
  const { extra } = matchMaker.getLocalRoomById(roomId).players[0].userData;
  expect(extra).toStrictEqual(oddValues());
  expect([extra.self === extra, extra.list[0] === extra.list[1]]).toEqual([true, true]);
  expect(Object.keys(extra.sly)).toEqual(["__proto__"]);
});

test("format 2 is written as it was", () => {
  expect(pack(unpack(fixture))).toBe(fixture);
  const again = unpack(pack({ extra: oddValues(), error: new RangeError("far", { cause: 1 }) }));
  expect(again).toStrictEqual({ extra: oddValues(), error: new RangeError("far", { cause: 1 }) });
});

test.each([
  ["in a later format", `3${fixture.slice(1)}`, /update Colonnade/],
  ["that is cut short", fixture.slice(0, -9), /cannot be read/],
  ["that lacks bytes", `2:${fixture.slice(42)}`, /its bytes end too early/],
])("a room %s is refused", async (_, text, message) => {
  await serve(Arena);
  await expect(matchMaker.createRoom("arena", await offer(text))).rejects.toThrow(message);
});

test.each([
  ["an unknown ticket", randomUUID()],
  ["a parcel", fixture],
  ["an object", { parcel: fixture }],
  ["null", null],
])("a client that gives %s as the ticket makes no room", async (_, ticket) => {
  const { client } = await serve(Arena);
  await offer(fixture);
  const creating = client.create("arena", { "colonnade:ticket": ticket });
  await expect(creating).rejects.toThrow(/no room waits under this/);
  expect(await matchMaker.query()).toEqual([]);
});
