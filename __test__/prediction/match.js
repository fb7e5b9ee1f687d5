// A server on this host, and clients in WebAssembly, on a virtual network.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { history } from "colonnade";
import { Replicator } from "colonnade/replication";
import { VirtualNetwork } from "colonnade/testing";
import { buildSync } from "esbuild";
import { randomFrom } from "../timeline/snapshot/game.js";
import * as served from "./game.js";

async function bundled() {
  const folder = mkdtempSync(join(tmpdir(), "colonnade-client-"));
  const outfile = join(folder, "dist", "client.mjs");
  const entryPoints = [fileURLToPath(new URL("game.js", import.meta.url))];
  buildSync({ entryPoints, outfile, bundle: true, format: "esm" });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(folder, { recursive: true }));
}

/** The client's own copy of game.js. */
export const client = await bundled();
export const DT = 1 / 60;
export const CLEAN = { latency: 0.075, jitter: 0.02 };
export const LOSSY = { ...CLEAN, loss: 0.05, repeats: 0.05, reordering: 0.05 };

export class Player {
  corrections = [];
  bytesSent = 0;
  /** Seconds of its clock in one of the server's. */
  pace = 1;
  isAsleep = false;
  #slept = 0;

  constructor(match, { systems, ...options } = {}) {
    this.match = match;
    this.world = client.openWorld(systems);
    const send = (bytes) => {
      this.bytesSent += bytes.length;
      this.up(bytes);
    };
    this.game = new client.Prediction(this.world, client.NET, { send });
    this.game.on("correction", (it) => this.corrections.push(it));
    this.entity = match.spawnShip();
    this.connect(options);
  }

  connect(options) {
    const { net, network, isLossy, downs } = this.match;
    this.peer?.close();
    const peer = net.connect({ entity: this.entity, reliable: !isLossy, ...options });
    this.peer = peer;
    this.up = network.link((bytes) => peer.receive(bytes));
    downs.set(
      peer,
      network.link((bytes) => peer.closed || this.game.apply(bytes)),
    );
  }

  frame(input) {
    this.#slept += DT * this.pace;
    if (this.isAsleep) return;
    this.game.update(this.#slept, input);
    this.#slept = 0;
  }

  get place() {
    return this.game.view.get(this.entity, client.Position);
  }
}

export class Match {
  players = [];
  downs = new Map();

  constructor({ seed = 0, every = 1, ...conditions } = {}) {
    this.random = randomFrom(seed);
    this.network = new VirtualNetwork({ seed, ...conditions });
    this.isLossy = conditions.loss > 0;
    this.every = every;
    this.world = served.openWorld();
    this.past = history(this.world, { ticks: 60 });
    this.net = new Replicator(this.world, served.NET);
    const walls = this.world.tilemap(served.Walls);
    for (let count = 0; count < 200; count++)
      walls.set(this.random(served.SIDE), this.random(28), 1);
  }

  spawnShip() {
    const { Position, Velocity, Gun } = served;
    return this.world.spawn(Position({ x: 32.3, y: 32.7 }), Velocity, Gun);
  }

  /** It has had two seconds to get in step. */
  join(options) {
    const player = new Player(this, options);
    this.players.push(player);
    this.run(120);
    return player;
  }

  /** A frame of each client, half a tick, a tick of the server, and another half. */
  run(ticks, inputOf = () => ({}), afterTick = () => {}) {
    for (let count = 0; count < ticks; count++) {
      for (const player of this.players) player.frame(inputOf(count, player));
      this.network.advance(DT / 2);
      this.world.step();
      if (this.world.tick % this.every === 0)
        this.net.encode((peer, bytes) => this.downs.get(peer)(bytes));
      this.network.advance(DT / 2);
      afterTick(count);
    }
  }

  /** Turns, thrusts and fires at random, and counts its presses. */
  pilot() {
    let [turn, thrust] = [0, 1];
    const pilot = () => {
      if (this.random(10) === 0) turn = this.random(2001) / 1000 - 1;
      if (this.random(30) === 0) thrust = this.random(3) - 1;
      const fire = this.random(20) === 0;
      pilot.presses += Number(fire);
      return { turn, thrust, fire };
    };
    return Object.assign(pilot, { presses: 0 });
  }
}

/** The comings and goings of shots in a view, the pulls that it has read, and those that were cancelled. */
export function watch({ game }) {
  const [shots, reader] = [game.view.query(client.Shot), game.reader(client.Fired)];
  const seen = { entered: [], exits: [], cancelled: [], pulls: [] };
  game.view.on("enter", shots, (it) => seen.entered.push(it));
  game.view.on("exit", shots, (_, reason) => seen.exits.push(reason));
  game.on("cancel", client.Fired, ({ pull }) => seen.cancelled.push(pull));
  return () => {
    reader.each(({ pull }) => seen.pulls.push(pull));
    return seen;
  };
}
