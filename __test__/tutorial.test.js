import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Replica } from "colonnade/client";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { output, scratchFolder } from "./install/project.js";
import { followTutorial, promisedOutput, startServer } from "./support/tutorial.js";

const scratch = scratchFolder();
const folder = followTutorial(scratch, "$ node bot.js");
const { Coin, Input, Position, Score, SIZE } = await import(
  pathToFileURL(join(folder, "shared.js"))
);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

async function joinGame(port) {
  const replica = new Replica([Position, Input, Score, Coin]);
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  onTestFinished(() => socket.terminate());
  socket.on("message", (bytes) => replica.apply(bytes));
  await once(socket, "message");
  return { socket, replica, player: replica.query(Input).first };
}

test.each(["try-move.js", "try-game.js"])("%s prints what the tutorial says", async (script) => {
  const soFar = followTutorial(scratch, `$ node ${script}`);
  expect(await output(soFar, process.execPath, [script])).toBe(promisedOutput(script));
});

test("the bot wins three coins and leaves, as another client sees", async () => {
  const PORT = await startServer(folder);
  const { replica, player } = await joinGame(PORT);
  const finalScores = [];
  replica.on("remove", Score, (bot) => finalScores.push(replica.get(bot, Score.points)));

  const printed = await output(folder, process.execPath, ["bot.js"], { PORT });
  expect(printed).toBe(promisedOutput("bot.js"));
  await eventually(() => [...replica.query(Score)]).toEqual([player]);
  expect(finalScores).toHaveLength(1);
  expect(finalScores[0]).toBeGreaterThanOrEqual(3);
  await eventually(() => replica.query(Coin).count).toBe(10);
});

test("a client steers its own player as far as the wall, and its input stays private", async () => {
  const port = await startServer(folder);
  const [runner, idler] = [await joinGame(port), await joinGame(port)];
  runner.socket.send('{"x":1,"y":-1}');

  const { replica } = idler;
  await eventually(() => replica.get(runner.player, Position)).toEqual({ x: SIZE, y: 0 });
  expect(replica.get(idler.player, Position)).toEqual({ x: SIZE / 2, y: SIZE / 2 });
  expect([...replica.query(Input)]).toEqual([idler.player]);
});

test("a client that sends anything else, or too much, is dropped and the game goes on", async () => {
  const port = await startServer(folder);
  const { replica, player } = await joinGame(port);
  const wrong = [
    "",
    "left",
    "null",
    "{}",
    '{"x":100,"y":0}',
    '{"x":"1","y":0}',
    Uint8Array.of(255),
  ];
  const valid = '{"x":1,"y":0}';
  const bursts = [...wrong.map((it) => [it]), [valid.padEnd(65)], Array(10_000).fill(valid)];

  for (const burst of bursts) {
    const { socket } = await joinGame(port);
    for (const message of burst) socket.send(message);
    await once(socket, "close");
  }
  const { tick } = replica;
  await eventually(() => replica.tick).toBeGreaterThan(tick + 1);
  await eventually(() => [...replica.query(Score)]).toEqual([player]);
});

test("a client that leaves before its first tick leaves no player behind", async () => {
  const port = await startServer(folder);
  for (let left = 0; left < 10; left++) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}`);
    await once(socket, "open");
    socket.terminate();
  }
  const { replica, player } = await joinGame(port);
  await eventually(() => [...replica.query(Score)]).toEqual([player]);
});

test("a direction that is sent before the player has spawned counts", async () => {
  const port = await startServer(folder);
  const { replica } = await joinGame(port);
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  onTestFinished(() => socket.terminate());
  socket.on("open", () => socket.send('{"x":1,"y":0}'));
  const places = () => Array.from(replica.query(Score), (it) => replica.get(it, Position.x));
  await eventually(places).toContain(SIZE);
});
