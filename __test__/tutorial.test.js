import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { World } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { output, scratchFolder } from "./install/project.js";
import { followTutorial, promisedOutput, startServer } from "./support/tutorial.js";

const scratch = scratchFolder();
const folder = followTutorial(scratch, "$ node server.js");
const { Coin, move, NET, Position, Score, SIZE } = await import(
  pathToFileURL(join(folder, "shared.js"))
);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** `steer` gives the input of each frame, and there is one for each packet. */
async function joinGame(port, steer = () => ({})) {
  const [world, socket] = [new World(), new WebSocket(`ws://127.0.0.1:${port}`)];
  world.addSystems(move);
  const game = new Prediction(world, NET, { send: (bytes) => socket.send(bytes) });
  const { replica } = game;
  onTestFinished(() => socket.terminate());
  socket.on("message", (bytes) => {
    const { tick } = replica;
    game.apply(bytes);
    game.update((replica.tick - tick) / 60, game.entity === null ? {} : steer(game));
  });
  await once(socket, "message");
  return { socket, replica, player: game.entity };
}

test("try-move.js prints what the tutorial says", async () => {
  const soFar = followTutorial(scratch, "$ node try-move.js");
  expect(await output(soFar, process.execPath, ["try-move.js"])).toBe(
    promisedOutput("try-move.js"),
  );
});

test("a player wins coins and leaves, as another client sees", async () => {
  const port = await startServer(folder);
  const { replica, player } = await joinGame(port);
  const towards = (gap) => (Math.abs(gap) < 8 ? 0 : Math.sign(gap));
  const bot = await joinGame(port, ({ view, entity }) => {
    const [from, to] = [entity, view.query(Coin).first ?? entity].map((it) =>
      view.get(it, Position),
    );
    return { x: towards(to.x - from.x), y: towards(to.y - from.y) };
  });
  await eventually(() => replica.tryGet(bot.player, Score.points)).toBeGreaterThanOrEqual(2);
  bot.socket.close();
  await eventually(() => [...replica.query(Score)]).toEqual([player]);
  await eventually(() => replica.query(Coin).count).toBe(10);
});

test("a client steers its own player as far as the wall, whatever another sends", async () => {
  const port = await startServer(folder);
  const [runner, idler] = [await joinGame(port, () => ({ x: 127, y: -127 })), await joinGame(port)];
  for (const message of ["", "left", Uint8Array.of(255), ...Array(10_000).fill("{}")])
    idler.socket.send(message);

  const { replica } = idler;
  await eventually(() => replica.tryGet(runner.player, Position)).toEqual({ x: SIZE, y: 0 });
  expect(replica.get(idler.player, Position)).toEqual({ x: SIZE / 2, y: SIZE / 2 });
  idler.socket.send(new Uint8Array(4097));
  await eventually(() => [...runner.replica.query(Score)]).toEqual([runner.player]);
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
