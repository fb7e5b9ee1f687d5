import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { serve } from "../../examples/arena/server/serve.js";
import { Aim, Gun, Pilot } from "../../examples/arena/shared/definitions.js";
import { MAX_PLAYERS } from "../../examples/arena/shared/rules.js";
import { root } from "../support/child.js";
import { clientOf, emptyArena } from "./support.js";

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: root });

async function open(options) {
  const arena = emptyArena();
  const { url, close } = await serve(arena, options);
  onTestFinished(close);
  function connect(name = "", socketOptions = {}) {
    const socket = new WebSocket(`${url}/play?${new URLSearchParams({ name })}`, socketOptions);
    const [game] = clientOf((bytes) => socket.send(bytes), []);
    const { replica } = game;
    socket.on("message", (bytes) => {
      const { tick } = replica;
      game.apply(bytes);
      game.update((replica.tick - tick) / 60, socket.input);
    });
    onTestFinished(() => socket.terminate());
    return Object.assign(socket, {
      replica,
      own: (what) => replica.get(replica.query(Gun).first, what),
    });
  }
  async function join(...given) {
    const socket = connect(...given);
    await once(socket, "message");
    return socket;
  }
  return { arena, url, connect, join };
}

test.each([
  [" Zoë?&李\n", "Zoë?&李"],
  ["🚀".repeat(40), "🚀".repeat(16)],
  ["\u202e\u0000 ", "Pilot"],
])("the name %j becomes %j", async (given, name) => {
  const { join } = await open();
  expect((await join(given)).own(Pilot.name)).toBe(name);
});

test("what is no input is passed over, too large a message ends a connection, and the others play on", async () => {
  const { arena, join } = await open();
  const [honest, other] = [await join(), await join()];
  for (const message of ["text", new Uint8Array(0), new Uint8Array(40).fill(0x84)])
    honest.send(message);
  other.send(new Uint8Array(4097));
  expect((await once(other, "close"))[0]).toBe(1009);
  honest.input = { aim: 1 };
  await until(() =>
    expect([honest.own(Aim.angle), honest.replica.query(Pilot).count]).toEqual([1, 1]),
  );
  expect([arena.players.size, arena.net.peers.length]).toEqual([1, 1]);
});

test.each(["send", "pong"])("a burst of %s passes, and a flood does not", async (call) => {
  const { arena, join } = await open();
  const socket = await join();
  const repeat = (count) => {
    for (let i = 0; i < count; i++) socket[call](Uint8Array.of(1));
  };
  repeat(600);
  socket.input = { aim: 1 };
  await until(() => expect(socket.own(Aim.angle)).toBe(1));
  repeat(10_000);
  await until(() => expect([arena.players.size, socket.readyState]).toEqual([0, socket.CLOSING]));
});

test("a client that answers no ping loses its seat", async () => {
  const { arena, connect } = await open({ heartbeatMs: 100 });
  await once(connect("", { autoPong: false }), "close");
  await until(() => expect(arena.players.size).toBe(0));
});

test("a full arena says so", async () => {
  const { arena, connect } = await open();
  arena.world.stop();
  while (arena.players.size < MAX_PLAYERS) arena.join("", {});
  expect((await once(connect(), "close")).map(String)).toEqual(["1013", "The arena is full."]);
});

test("it listens on loopback, serves only its own files, and seats only its own page", async () => {
  const { url, connect, join } = await open();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const paths = ["/?from=here", "/main.js", "/style.css", "/hud.jsx", "/..%2fmain.js"];
  const statuses = await Promise.all(paths.map(async (path) => (await fetch(url + path)).status));
  expect(statuses).toEqual([200, 200, 200, 404, 404]);
  for (const origin of ["http://127.0.0.1:1", "null"]) {
    expect((await once(connect("", { origin }), "error"))[0].message).toContain("401");
  }
  expect((await join("Ann", { origin: url })).own(Pilot.name)).toBe("Ann");
});

test("the command prints its address and its figures, and says if its port is in use", async () => {
  const main = "examples/arena/main.js";
  const server = spawn(process.execPath, [main, "--port", "0", "--bots", "3"], { cwd: root });
  onTestFinished(() => server.kill());
  let printed = "";
  server.stdout.on("data", (text) => {
    printed += text;
  });
  await until(() =>
    expect(printed).toMatch(/tick \d+ +median [\d.]+ ms +p99 [\d.]+ ms +players 0/),
  );
  const [, port] = printed.match(/open at http:\/\/127\.0\.0\.1:(\d+)/);
  await expect(node(main, "--port", port)).rejects.toMatchObject({
    code: 1,
    stderr: `Port ${port} is in use. Choose another: npm start -- --port ${Number(port) + 1}\n`,
  });
  for (const wrong of [
    ["--port", "70000"],
    ["--host", ""],
  ]) {
    await expect(node(main, ...wrong)).rejects.toMatchObject({ code: 2 });
  }
});

test("the load run reports percentiles", async () => {
  const { stdout } = await node("examples/arena/load/main.js", "--clients", "20", "--seconds", "2");
  expect(stdout).toContain("20 clients for 2 s");
  expect(stdout).toMatch(/median [\d.]+ ms, p90 [\d.]+ ms, p99 [\d.]+ ms, max [\d.]+ ms/);
  expect(stdout).toMatch(/applied [1-9]\d* packets, fired [1-9]\d* shots/);
});
