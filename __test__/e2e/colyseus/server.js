// One process of a cluster. It prints a line of JSON for each thing that happens in a room.
import { once } from "node:events";
import { writeSync } from "node:fs";
import { matchMaker, Server } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { component } from "colonnade";
import { Arena } from "../../integrations/colyseus/arena.js";
import { Position, Purse } from "../../integrations/colyseus/definitions.js";
import { Shooter } from "../../integrations/colyseus/shooter.js";

const { port, redisPort, release = 1, ...settings } = JSON.parse(process.argv[2]);
const print = (line) => writeSync(1, `${JSON.stringify(line)}\n`);
/** A process that is held finishes no `onResume` until the test lets it. */
const released = settings.isHeld && once(process, "SIGHUP");

const Score = {
  1: component("Score", ["points"]),
  2: component("Score", ["total", "bonus"]),
}[release];

class Reporting extends Arena {
  handOverSeconds = settings.handOverSeconds ?? 30;
  restoreOptions = settings.restoreOptions ?? {};
  // Its name in 0.16, and in 0.18.
  seatReservationTime = settings.seatSeconds ?? 30;
  seatReservationTimeout = this.seatReservationTime;

  note(what, details) {
    print({ what, roomId: this.roomId, details });
  }

  createWorld(options) {
    const world = super.createWorld(options);
    world.register(Score);
    this.onMessage("hide", (client, other) => this.playerOf(client).peer.hide(other));
    this.onMessage("meddle", () => {
      this.meddling = setInterval(() => {
        world.spawn(Position);
        if (!world.isRunning) this.note("meddled");
      }, 10);
    });
    this.onMessage("lock", () => this.lock());
    this.onMessage("pause", () => {
      this.paused = true;
    });
    this.onMessage("view", (client) => {
      const view = this.net.view({ sources: world.query(Position), radius: 1 });
      this.playerOf(client).peer.update({ views: [view] });
    });
    this.onMessage("ask", (client) => {
      const { auth, userData } = client;
      client.send("answer", { auth, userData, options: this.options, port });
    });
    return world;
  }

  onAuth(_, { name }) {
    return { account: `${name}'s` };
  }

  async onStart({ map, maxClients = Infinity, isPrivate = false }) {
    super.onStart();
    this.world.spawn(Score({ [release === 1 ? "points" : "total"]: 8 }));
    this.maxClients = maxClients;
    await this.setMetadata({ map });
    await this.setPrivate(isPrivate);
  }

  async onResume() {
    this.note("resume", this.summary());
    await released;
  }

  onHandOverFailed({ message }, snapshot) {
    this.note("failed", { message, hasSnapshot: snapshot instanceof Uint8Array });
  }

  onClose(reason) {
    clearInterval(this.meddling);
    this.note(reason, reason === "moved" ? this.summary() : undefined);
  }

  onError({ message }) {
    this.note("error", message);
  }

  summary() {
    const { world, past } = this;
    const drifter = world.query(Position).first;
    return {
      hash: String(world.hash()),
      tick: world.tick,
      oldest: past.oldest,
      earlier: past.at(past.oldest).tryGet(drifter, Position),
      score: world.get(world.query(Score).first, Score),
    };
  }
}

/** Its players see the purses that share a bit with their mask. */
class Fog extends Reporting {
  replication = { ...this.replication, mask: Purse.gold };

  onPlayerJoin(player, options) {
    super.onPlayerJoin(player, options);
    player.peer.update({ margin: 2.5, mask: 2 ** 31 + 2 });
    for (const gold of [1, 2]) this.world.spawn(Position({ x: 10 + gold }), Purse({ gold }));
  }

  onPlayerRejoin({ peer: { radius, margin, mask } }) {
    this.note("rejoin", { radius, margin, mask });
  }
}

const redis = { host: "127.0.0.1", port: redisPort, ...settings.redis };
const server = new Server({
  transport: new WebSocketTransport(),
  presence: new RedisPresence(redis),
  driver: new RedisDriver(redis),
  publicAddress: `127.0.0.1:${port}`,
  greet: false,
});
server.define("arena", Reporting, { definedIn: port }).filterBy(["map"]);
server.define("shooter", Shooter);
server.define("fog", Fog);
await server.listen(port, "127.0.0.1");
await matchMaker.stats.persist(true);
print({ what: "listening" });
