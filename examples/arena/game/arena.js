// The whole game, without a socket or a clock: call `world.step()` or `world.start()`.
import { history, system, World } from "colonnade";
import { Replicator } from "colonnade/replication";
import { Aim, Pilot, Position, REPLICATED, Shot } from "../shared/definitions.js";
import { cleanName } from "../shared/protocol.js";
import { MAX_PLAYERS, MAX_REWIND, TICK_RATE, TICKS_PER_PACKET } from "../shared/rules.js";
import { botName, hunt, roam } from "./bots.js";
import { shoot } from "./combat.js";
import { Bot, Everything, Net, Past } from "./definitions.js";
import { collide, fly } from "./flight.js";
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
    this.net = new Replicator(world, {
      components: REPLICATED,
      interest: Everything,
      quantize: [
        ...[Position.x, Position.y, Shot.x, Shot.y].map((field) => [field, 1 / 8]),
        [Aim.angle, 1 / 128],
      ],
    });
    buildMap(world, bots + expectedPlayers);
    for (let bot = 0; bot < bots; bot++) world.spawn(Ship, Bot, this.#pilot(botName(bot), true));

    world.setResource(Net, this.net);
    world.setResource(Past, history(world, { ticks: MAX_REWIND }));
    world.addSystems(respawn, dropShields, roam, hunt, collide, fly, shoot, repair, keepTime);
    // In a frame's phase, so that ticks which catch up share one packet.
    world.addSystems(system({ name: "send", phase: "postUpdate", run: () => this.#send() }));
  }

  /** `link` has `send(bytes)` and `bufferedAmount`, as a WebSocket does. `null` if it is full. */
  join(name, link) {
    if (this.players.size >= MAX_PLAYERS) return null;
    const player = new Player(this.world, this.net, this.#pilot(cleanName(name), false), link);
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
      player.applyBackpressure();
      links.set(player.peer, player.link);
    }
    this.net.encode((peer, bytes) => {
      this.bytesSent += bytes.length;
      links.get(peer).send(bytes);
    });
  }
}
