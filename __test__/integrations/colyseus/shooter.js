import { WorldRoom } from "colonnade/colyseus";
import { Gun, NET, openWorld, Position, Velocity } from "../../prediction/game.js";

/** The game of the tests of prediction, in a room. */
export class Shooter extends WorldRoom {
  replication = NET;
  reconnectSeconds = 30;
  createWorld = () => openWorld();

  onPlayerJoin({ peer }) {
    peer.update({ entity: this.world.spawn(Position({ x: 32, y: 32 }), Velocity, Gun) });
  }
}
