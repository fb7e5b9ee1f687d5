import "../integrations/colyseus/use-ws.js";
import { once } from "node:events";
import { createServer } from "node:http";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { Paid, Position, Purse } from "../integrations/colyseus/definitions.js";
import { fire, predicting, pullsOf } from "../integrations/colyseus/pilot.js";
import { eventually, is16, socketOf } from "../integrations/colyseus/support.js";
import { root } from "../support/child.js";
import { launchBrowser } from "./browser.js";
import { ask, startCluster } from "./colyseus/cluster.js";

const goldOf = (session) => session.replica.get(session.entity, Purse.gold);
const ids = (notes) => notes.map(({ roomId }) => roomId).sort();

describe("two processes", () => {
  test("rooms land on both, and those of one go on in the other", async () => {
    const cluster = await startCluster();
    const [a, b] = await Promise.all([cluster.add(), cluster.add()]);
    const sessions = [];
    for (const name of ["ann", "bob", "cat", "dan"]) {
      sessions.push(await a.enter("create", "arena", { name }));
      // Colyseus publishes a process's count of rooms at most once a second.
      await eventually(() =>
        expect(cluster.roomCounts().reduce((sum, it) => sum + it)).toBe(sessions.length),
      );
    }
    const ports = await Promise.all(sessions.map(async (it) => (await ask(it)).port));
    expect(new Set(ports)).toEqual(new Set([a.port, b.port]));
    expect(sessions.map(({ replica }) => replica.entityCount)).toEqual([4, 4, 4, 4]);

    expect(await a.signal("SIGTERM")).toBe(0);
    for (const session of sessions) expect((await ask(session)).port).toBe(b.port);
    expect(ids(b.notes("resume"))).toEqual(ids(a.notes("start")));
    expect(sessions.map(({ statuses }) => statuses.includes("rejoining"))).toEqual(
      ports.map((port) => port === a.port),
    );
    expect(ids(cluster.listings())).toEqual(ids(sessions.map(({ room }) => room)));
  });

  test("a hand-over keeps the hash, the history, the players and every message", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const options = { name: "ann", map: "砂丘", maxClients: 2, isPrivate: true };
    const ann = await a.enter("create", "arena", options);
    const bob = await a.enter("joinById", ann.room.roomId, { name: "bob" });
    ann.send("hide", bob.entity);
    await eventually(() => expect(ann.replica.isAlive(bob.entity)).toBe(false));
    const b = await cluster.add();
    const identity = ({ entity, room }) => [entity, room.sessionId, room.roomId];
    const before = [ann, bob].map(identity);
    let [sent, paid, hasSeenBob] = [0, 0, false];
    const payments = bob.replica.reader(Paid);
    ann.replica.on("restore", () => (hasSeenBob ||= ann.replica.isAlive(bob.entity)));
    const paying = setInterval(() => ann.send("pay", ++sent), 2);
    onTestFinished(() => clearInterval(paying));
    await eventually(() => expect(sent).toBeGreaterThan(50));

    expect(await a.signal("SIGTERM")).toBe(0);
    await eventually(() => expect(b.details("rejoin").sort()).toEqual(["ann", "bob"]));
    clearInterval(paying);
    const total = (sent * (sent + 1)) / 2;
    await eventually(() => {
      payments.each(({ amount }) => (paid += amount));
      expect([goldOf(ann), paid]).toEqual([total, total]);
    });

    const [moved] = a.details("moved");
    expect(b.details("resume")).toEqual([moved]);
    expect(moved).toMatchObject({ oldest: moved.tick - 20, earlier: { x: expect.any(Number) } });
    await eventually(() => expect(bob.replica.tick).toBeGreaterThan(moved.tick));
    expect([ann, bob].map(identity)).toEqual(before);
    expect([hasSeenBob, bob.replica.isAlive(ann.entity)]).toEqual([false, true]);
    expect(await ask(bob)).toEqual({
      port: b.port,
      auth: { account: "bob's" },
      userData: { name: "bob" },
      options: { ...options, definedIn: b.port },
    });
    expect(cluster.listings()).toMatchObject([
      { metadata: { map: "砂丘" }, clients: 2, locked: true, private: true },
    ]);
    // 0.18 filters by the metadata.
    expect(cluster.listings()[0].map).toBe(is16 ? "砂丘" : undefined);
    for (const what of ["leave", "error"]) expect(a.notes(what)).toEqual([]);
    for (const what of ["start", "join", "leave", "error"]) expect(b.notes(what)).toEqual([]);
    expect(ann.statuses).toEqual(["joining", "playing", "rejoining", "playing"]);
    expect([ann.errors, bob.errors, cluster.parcels()]).toEqual([[], [], []]);

    bob.leave();
    await eventually(() =>
      expect(cluster.listings()).toMatchObject([{ clients: 1, locked: false }]),
    );
    await b.enter("joinById", ann.room.roomId, { name: "cat" });
  });

  test("a peer keeps its margin and its mask", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "fog", { name: "ann" });
    const seen = () =>
      [...ann.replica.query(Position)].map((it) => ann.replica.get(it, Position.x));
    const before = seen().sort();
    const b = await cluster.add();
    await a.signal("SIGTERM");
    await ask(ann);
    expect(b.details("rejoin")).toEqual([{ radius: 100, margin: 2.5, mask: 2 ** 31 + 2 }]);
    expect([before, seen().sort()]).toEqual(Array(2).fill([0, 1, 1, 1, 12]));
  });

  test("prediction goes on in the next process", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = predicting(a.client);
    await ann.enter(a.client.create("shooter"));
    const { entity } = ann;
    await fire(ann);
    await cluster.add();
    expect(await a.signal("SIGTERM")).toBe(0);
    await eventually(() => expect(ann.statuses.slice(2)).toEqual(["rejoining", "playing"]));
    await fire(ann);
    expect([pullsOf(ann), ann.prediction.entity, ann.errors]).toEqual([[2, 2], entity, []]);
    expect(a.lines.filter((line) => !line.startsWith("{"))).toEqual([]);
  });

  test("a paused, locked room stays so, with its commands applied and its lost views named", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "arena", { name: "ann" });
    for (const type of ["pause", "lock", "view", "pay"]) ann.send(type, 7);
    const b = await cluster.add();
    expect(goldOf(ann)).toBe(0);
    await a.signal("SIGTERM");
    await ask(ann);
    expect([goldOf(ann), ann.replica.tick]).toEqual([7, a.details("moved")[0].tick]);
    expect(cluster.listings()).toMatchObject([{ locked: true }]);
    expect(b.details("error")).toEqual([expect.stringContaining("without its players' views")]);
  });

  test("a seat opens only to its own token, and is given up if nobody comes", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.client.create("arena", { name: "ann" });
    const [{ roomId, sessionId }, join] = [ann, (name) => a.client.joinById(roomId, { name })];
    await join("bob");
    const b = await cluster.add({ seatSeconds: 8 });
    await a.signal("SIGTERM");

    const [room] = cluster.listings();
    for (const reconnectionToken of [undefined, sessionId, "__proto__"]) {
      const claiming = b.client.consumeSeatReservation({
        ...room,
        room,
        sessionId,
        reconnectionToken,
      });
      await expect(claiming).rejects.toThrow(/seat reservation expired/);
    }
    await expect(b.client.reconnect(`${roomId}:${sessionId}`)).rejects.toThrow(/invalid/);
    const eve = await b.enter("joinById", roomId, { name: "eve", sessionId });
    const back = await b.enter("reconnect", ann.reconnectionToken);
    expect([back.room.sessionId, (await ask(back)).userData]).toEqual([sessionId, { name: "ann" }]);
    expect(eve.entity).not.toBe(back.entity);
    await expect(b.client.reconnect(ann.reconnectionToken)).rejects.toThrow(/invalid/);

    await eventually(() => expect(b.details("leave")).toEqual(["bob"]));
    await eventually(() => expect(cluster.listings()).toMatchObject([{ clients: 2 }]));
  });

  test("a client that stalls follows later, and both sides say what was not heard", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "arena", { name: "ann" });
    const b = await cluster.add({ isHeld: true });
    const socket = socketOf(ann);
    socket.pause();
    const exited = a.signal("SIGTERM");
    await eventually(() => expect(b.notes("resume")).toHaveLength(1));
    ann.send("pay", 1);
    b.release();
    await exited;
    socket.resume();
    await eventually(() => expect(b.details("rejoin")).toEqual(["ann"]));
    expect(a.details("error")).toEqual([expect.stringContaining("without 1 message(s)")]);
    expect(ann.errors).toMatchObject([{ code: "HANDOVER_FAILED" }]);
  });

  test("a change to the world after the snapshot is reported", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "arena", { name: "ann" });
    ann.send("meddle");
    const b = await cluster.add({ isHeld: true });
    const exited = a.signal("SIGTERM");
    await eventually(() => expect(a.notes("meddled")).not.toEqual([]));
    b.release();
    await exited;
    expect(a.details("error")).toEqual([
      expect.stringContaining("to its world after the snapshot"),
    ]);
  });

  test("a room goes on under newer definitions", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "arena", { name: "ann" });
    const b = await cluster.add({
      release: 2,
      restoreOptions: { rename: { "Score.points": "total" } },
    });
    await a.signal("SIGTERM");
    expect(b.details("resume")).toMatchObject([{ score: { total: 8, bonus: 0 } }]);
    expect((await ask(ann)).port).toBe(b.port);
  });

  test("a page in a browser follows its room", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const contents = `
      import { Client } from "colyseus.js";
      import { Replica } from "colonnade/client";
      import { WorldSession } from "colonnade/colyseus/client";
      import { Purse, shared } from "./__test__/integrations/colyseus/definitions.js";
      const client = new Client("ws://127.0.0.1:${a.port}");
      const session = new WorldSession(client, new Replica(shared));
      await session.enter(client.joinOrCreate("arena", { name: "ann" }));
      session.send("pay", 3);
      session.on("status", (status) => status === "rejoining" && session.send("pay", 4));
      globalThis.gold = () => session.replica.get(session.entity, Purse.gold);`;
    const stdin = { contents, resolveDir: root };
    const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
    const site = createServer(({ url }, response) => {
      response.setHeader("content-type", url === "/" ? "text/html" : "text/javascript");
      response.end(
        url === "/" ? '<script type="module" src="a.js"></script>' : outputFiles[0].text,
      );
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void site.close());
    await once(site, "listening");
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${site.address().port}/`);
    await page.waitForFunction("globalThis.gold?.() === 3");
    await cluster.add();
    await a.signal("SIGTERM");
    await page.waitForFunction("gold() === 7");
  });
});

describe("more processes", () => {
  test("many rooms survive a second shutdown in the middle of the first", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const sessions = await Promise.all(
      Array.from({ length: 20 }, (_, name) => a.enter("create", "arena", { name })),
    );
    for (const [at, session] of sessions.entries()) session.send("pay", at);
    const [b, c] = await Promise.all([cluster.add(), cluster.add()]);
    // As behind a load balancer: a client that finds b gone needs a matchmaker that is still up.
    a.client.settings.port = c.port;
    const first = a.signal("SIGTERM");
    await eventually(() => expect(b.notes("resume")).not.toEqual([]));
    expect(await Promise.all([first, b.signal("SIGTERM")])).toEqual([0, 0]);

    for (const [at, session] of sessions.entries()) {
      expect(await ask(session)).toMatchObject({ port: c.port, userData: { name: at } });
      expect([goldOf(session), session.errors]).toEqual([at, []]);
    }
    expect(c.notes("resume")).toHaveLength(20);
    expect([a, b, c].flatMap(({ notes }) => notes("error"))).toEqual([]);
  });

  test("a process that was killed or is too slow is passed over, and no room runs twice", async () => {
    const cluster = await startCluster();
    const a = await cluster.add({ handOverSeconds: 12 });
    const ann = await a.enter("create", "arena", { name: "ann" });
    const busy = await cluster.add();
    await a.enter("create", "arena", { name: "bob" });
    await eventually(() => expect(busy.notes("start")).toHaveLength(1));
    // Colyseus publishes counts up to a second late, and until then this one would seem as idle.
    await eventually(() => expect(cluster.roomCounts()).toEqual([1, 1]));
    const [slow, killed] = await Promise.all([cluster.add({ isHeld: true }), cluster.add()]);
    await killed.signal("SIGKILL");
    await a.signal("SIGTERM");

    expect((await ask(ann)).port).toBe(busy.port);
    slow.release();
    await eventually(() => expect(ids(slow.notes("aborted"))).toEqual([ann.room.roomId]));
    expect(cluster.listings().map(({ publicAddress }) => publicAddress)).toEqual(
      Array(2).fill(`127.0.0.1:${busy.port}`),
    );
  });
});

describe("a hand-over that fails is told to the game and to its clients", () => {
  async function expectFailure(server, session, reason) {
    await eventually(() => expect(session.closes).toEqual([[4002, "HANDOVER_FAILED"]]));
    await eventually(() => expect(server.notes("ended")).toHaveLength(1));
    const message = expect.stringMatching(reason);
    expect(server.details("failed")).toEqual([{ message, hasSnapshot: true }]);
    expect([server.details("error"), server.notes("leave").length]).toEqual([[message], 1]);
  }

  test("if the other process would lose data", async () => {
    const cluster = await startCluster();
    const a = await cluster.add();
    const ann = await a.enter("create", "arena");
    await cluster.add({ release: 2 });
    expect(await a.signal("SIGTERM")).toBe(0);
    await expectFailure(a, ann, /no process took it.*Score\.points/s);
    expect([cluster.listings(), cluster.parcels()]).toEqual([[], []]);
  });

  test("if the other process shuts down too", async () => {
    const cluster = await startCluster();
    const a = await cluster.add({ handOverSeconds: 8 });
    const ann = await a.enter("create", "arena");
    const b = await cluster.add({ isHeld: true });
    const exited = a.signal("SIGTERM");
    await eventually(() => expect(b.notes("resume")).toHaveLength(1));
    expect(await Promise.all([exited, b.signal("SIGTERM")])).toEqual([0, 0]);
    await expectFailure(a, ann, /did not answer in time/);
  });

  test.each([
    ["has died", "SIGKILL"],
    ["hangs", "SIGSTOP"],
  ])("if Redis %s before the shutdown, and every process exits", async (_, name) => {
    const cluster = await startCluster();
    const a = await cluster.add({ handOverSeconds: 2 });
    const ann = await a.enter("create", "arena");
    const empty = await cluster.add();
    void cluster.redis.signal(name);
    const exits = [a.signal("SIGTERM"), a.signal("SIGINT"), empty.signal("SIGTERM")];
    expect(await Promise.all(exits)).toEqual([0, 0, 0]);
    await expectFailure(a, ann, /the presence server did not answer/);
  });

  test("if Redis has died and its commands fail at once", async () => {
    const cluster = await startCluster();
    const a = await cluster.add({ redis: { maxRetriesPerRequest: 0 } });
    const [ann, bob] = [await a.enter("create", "arena"), await a.enter("create", "arena")];
    await cluster.redis.signal("SIGKILL");
    bob.leave();
    await a.signal("SIGTERM");
    await eventually(() => expect(ann.closes).toEqual([[4002, "HANDOVER_FAILED"]]));
    expect(a.details("failed")).toContainEqual({ message: expect.any(String), hasSnapshot: true });
  });

  test("if Redis goes away", async () => {
    const cluster = await startCluster();
    const a = await cluster.add({ handOverSeconds: 8 });
    const ann = await a.enter("create", "arena");
    const b = await cluster.add({ isHeld: true });
    a.signal("SIGTERM");
    await eventually(() => expect(b.notes("resume")).toHaveLength(1));
    await cluster.redis.signal("SIGKILL");
    await expectFailure(a, ann, /the presence server did not answer/);
  });
});
