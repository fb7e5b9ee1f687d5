import { component, history, spatialIndex, system, t, World, write } from "colonnade";
import { WorldRoom } from "colonnade/colyseus";
import { Note, Paid, Position, Purse } from "./definitions.js";

const Drift = component("Drift", { speed: t.f32() });
const Grid = spatialIndex("Grid", { position: Position, cellSize: 50 });

const drift = system({
  name: "drift",
  query: [write(Position), Drift],
  kernel(p, d, ctx) {
    p.y += d.speed * ctx.random();
  },
});

/** A small game. It passes each of its hooks to `note`. */
export class Arena extends WorldRoom {
  replication = {
    components: [Position, Note, Paid, { component: Purse, to: "owner" }],
    interest: Grid,
  };
  log = [];
  errors = [];

  note(what, details) {
    this.log.push([what, details]);
  }

  createWorld(options) {
    const world = new World({ seed: 7 });
    world.addSystems(drift);
    this.options = options;
    this.past = history(world, { ticks: 20 });
    this.onMessage("pay", (client, amount) => this.pay(this.playerOf(client).entity, amount));
    return world;
  }

  pay(entity, amount) {
    const { world } = this;
    world.commands.defer(() => {
      world.commands.set(entity, Purse.gold, world.get(entity, Purse.gold) + amount);
      world.commands.emit(Paid, { amount });
    });
  }

  onStart() {
    this.world.spawnMany(3, Position({ x: 1 }), Drift({ speed: 0.001 }));
    this.world.spawn(Position({ x: 5000 }));
    this.note("start");
  }

  onPlayerJoin(player, { name }) {
    player.userData = { name };
    player.peer.update({ entity: this.world.spawn(Position, Purse), radius: 100 });
    this.note("join", name);
  }

  onPlayerRejoin(player) {
    this.note("rejoin", player.client.userData.name);
  }

  onPlayerLeave(player) {
    if (player.entity !== null) this.world.despawn(player.entity);
    this.note("leave", player.userData?.name);
  }

  onClose(reason) {
    this.note("close", reason);
  }

  onError(error) {
    this.errors.push(error);
  }
}
