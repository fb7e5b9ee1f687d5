import "./use-ws.js";
import { Replica } from "colonnade/client";
import { WorldSession } from "colonnade/colyseus/client";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { root } from "../../support/child.js";
import { Arena } from "./arena.js";
import { Position, Purse } from "./definitions.js";
import { eventually, newSession, serve, socketOf } from "./support.js";

test("it bundles for a browser, with neither an engine nor a package", async () => {
  const { metafile } = await build({
    stdin: { contents: 'export * from "colonnade/colyseus/client"', resolveDir: root },
    bundle: true,
    platform: "browser",
    write: false,
    metafile: true,
  });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain("dist/integrations/colyseus/session.js");
  expect(
    inputs.filter((path) => /native|binding|node_modules|host|wasm|prediction/.test(path)),
  ).toEqual([]);
});

test("it hears what is sent on joining, and sends copies of what was given before", async () => {
  const { client } = await serve(
    class extends Arena {
      onPlayerJoin(player, options) {
        super.onPlayerJoin(player, options);
        player.client.send("greeting", "héllo");
        this.onMessage("echo", (from, message) => from.send("echo", message));
      }
    },
  );
  const [ann, heard, input] = [newSession(client), [], { n: 0 }];
  ann.onMessage("*", (...given) => heard.push(given));
  ann.onMessage("greeting", () => heard.push("stopped"))();
  for (input.n = 1; input.n < 3; input.n++) ann.send("echo", input);
  await ann.enter(client.joinOrCreate("arena"));
  await eventually(() =>
    expect(heard).toEqual([
      ["greeting", "héllo"],
      ["echo", { n: 1 }],
      ["echo", { n: 2 }],
    ]),
  );
});

test("a replica with other definitions is refused by name, and the seat given up", async () => {
  const { client, join } = await serve(Arena);
  const [, room] = await join("ann");
  const old = newSession(client, new Replica([Position]));
  await expect(old.enter(client.joinOrCreate("arena", { name: "old" }))).rejects.toMatchObject({
    code: "REPLICA_MISMATCH",
    message: expect.stringContaining("Note"),
  });
  await eventually(() => expect(room.log).toContainEqual(["leave", "old"]));
});

test("a client of another protocol version is told so", async () => {
  const { client } = await serve(Arena);
  const plain = await client.create("arena");
  const notice = new Promise((resolve) => plain.onMessage("$colonnade", resolve));
  plain.send("$colonnade", { kind: "hello", version: 1 });
  expect(await notice).toMatchObject({
    kind: "failed",
    message: expect.stringContaining("version 2, and the client 1"),
  });
});

test("an observer or a handler that throws is reported, and the session goes on", async () => {
  const { join } = await serve(Arena);
  const [ann, room] = await join("ann");
  const boom = () => {
    throw new Error("boom");
  };
  ann.replica.on("change", Purse, boom);
  ann.onMessage("news", boom);
  room.broadcast("news");
  ann.send("pay", 1);
  await eventually(() => expect(ann.errors).toHaveLength(2));
  expect(ann.errors).toMatchObject([{ message: "boom" }, { code: "OBSERVER_FAILED" }]);
  expect(ann.status).toBe("playing");
});

test("a message that is too long for the transport throws, and the session goes on", async () => {
  const { client } = await serve(Arena);
  const ann = newSession(client);
  ann.send("pay", "early".repeat(1000));
  await ann.enter(client.joinOrCreate("arena"));
  expect(ann.errors).toMatchObject([{ message: expect.stringContaining("the room accepts 4096") }]);
  expect(() => ann.send("pay", "x".repeat(5000))).toThrow(/takes 5008 bytes.*maxPayload/);
  // Its type takes 3 bytes and its kind 1.
  expect(() => ann.sendBytes("$c", new Uint8Array(4093))).toThrow(/takes 4097 bytes/);
  ann.sendBytes("$c", new Uint8Array(4092));
  ann.send("pay", 2);
  await eventually(() => expect(ann.replica.get(ann.entity, Purse.gold)).toBe(2));
  expect(ann.statuses).toEqual(["joining", "playing"]);
});

test("one that is found too long only on its way closes it with an error", async () => {
  const { join } = await serve(Arena);
  const [ann] = await join("ann");
  const closed = new Promise((resolve) => ann.on("close", (...given) => resolve(given)));
  socketOf(ann).send(new Uint8Array(5000));
  expect(await closed).toMatchObject([1009, { message: expect.stringContaining("too long") }]);
});

test("it gives up on a room that has gone, and counts what it could not send", async () => {
  const { join } = await serve(
    class extends Arena {
      reconnectSeconds = 1;
    },
  );
  const [ann, room] = await join("ann");
  ann.on("status", (status) => status === "rejoining" && ann.send("pay", 1));
  socketOf(ann).terminate();
  await room.disconnect();
  await eventually(() => expect(ann.closes).toEqual([[1006, "CONNECTION_LOST"]]));
  expect(ann.errors).toMatchObject([{ message: "the session closed with 1 message(s) unsent" }]);
  expect(() => ann.send("pay", 1)).toThrow(/has closed/);
});

test("leaving while it joins gives the seat up", async () => {
  const { client, join } = await serve(Arena);
  const [, room] = await join("ann");
  const bob = newSession(client);
  const entering = bob.enter(client.joinOrCreate("arena", { name: "bob" }));
  bob.leave();
  await expect(entering).rejects.toMatchObject({ code: "CONNECTION_LOST" });
  await eventually(() => expect(room.log).toContainEqual(["leave", "bob"]));
});

test("it refuses what it cannot use", async () => {
  const { client } = await serve(Arena);
  expect(() => new WorldSession("ws://", new Replica([]))).toThrow(/a Client of colyseus.js/);
  expect(() => new WorldSession(client, [Position])).toThrow(/takes a Replica/);
  expect(() => new WorldSession(client, () => {})).toThrow(/a function that returns a Prediction/);
  const ann = newSession(client);
  expect(() => ann.on("leave", () => {})).toThrow(/"status", "error" or "close"/);
  for (let sent = 0; sent < 10_000; sent++) ann.send("pay", 1);
  expect(() => ann.send("pay", 1)).toThrow(/10000 messages wait/);
  await expect(ann.enter("arena")).rejects.toThrow(/enter takes a Colyseus room/);
  await expect(ann.enter("arena")).rejects.toThrow(/enters one room/);
});
