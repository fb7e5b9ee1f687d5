// The whole game, without a socket or a clock: call `world.step()` or `world.start()`.
import { history, system, World } from "colonnade";
import { Replicator } from "colonnade/replication";
import { NET, Pilot } from "../shared/definitions.js";
import { cleanName } from "../shared/names.js";
import { PREDICTED } from "../shared/predicted.js";
import { MAX_PLAYERS, TICK_RATE, TICKS_PER_PACKET } from "../shared/rules.js";
import { botName, hunt, roam } from "./bots.js";
import { judgeBlasts, judgeShots, strike } from "./combat.js";
import { Bot, Net, Past } from "./definitions.js";
import { dropShields, keepTime, repair, respawn, Ship } from "./lives.js";
import { buildMap } from "./map.js";
import { Player } from "./player.js";

/** Steps of this many degrees keep any few hues far apart. */
const GOLDEN_ANGLE = 137.5;

export class Arena {
  players = new Set();
  /** All that has been handed to links. */
  bytesSent = 0;
  #pilots = 0;
  #sentAt = 0;

  /** The map is made for `bots + expectedPlayers` ships. Other options are the world's. */
  constructor({ bots = 10, expectedPlayers = 4, ...options } = {}) {
    const world = new World({ ...options, tickRate: TICK_RATE });
    this.world = world;
    this.net = new Replicator(world, NET);
    buildMap(world, bots + expectedPlayers);
    for (let bot = 0; bot < bots; bot++) world.spawn(Ship, Bot, this.#pilot(botName(bot), true));

    world.setResource(Net, this.net);
    world.setResource(Past, history(world, { ticks: TICK_RATE / 2 }));
    world.addSystems(respawn, dropShields, roam, hunt, ...PREDICTED);
    world.addSystems(strike, judgeShots, judgeBlasts, repair, keepTime);
    // In a frame's phase, so that ticks which catch up share one packet.
    world.addSystems(system({ name: "send", phase: "postUpdate", run: () => this.#send() }));
  }

  /** `link` has `send(bytes)` and `bufferedAmount`, as a WebSocket does. `null` if it is full. */
  join(name, link, { reliable = true } = {}) {
    if (this.players.size >= MAX_PLAYERS) return null;
    const pilot = this.#pilot(cleanName(name), false);
    const player = new Player(this.world, this.net, pilot, link, reliable);
    this.players.add(player);
    return player;
  }

  leave(player) {
    if (this.players.delete(player)) player.leave();
  }

  #pilot(name, isBot) {
    return Pilot({ name, isBot, hue: (this.#pilots++ * GOLDEN_ANGLE) % 360 });
  }

  #send() {
    // A rollback takes the tick back.
    if (Math.abs(this.world.tick - this.#sentAt) < TICKS_PER_PACKET) return;
    this.#sentAt = this.world.tick;
    const links = new Map();
    for (const player of this.players) {
      if (player.peer === null) continue;
      player.prepare();
      links.set(player.peer, player.link);
    }
    this.net.encode((peer, bytes) => {
      this.bytesSent += bytes.length;
      links.get(peer).send(bytes);
    });
  }
}
