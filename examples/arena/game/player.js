import { VIEW_RADIUS } from "../shared/rules.js";
import { Ship } from "./lives.js";
import { shipsInSight } from "./sight.js";

/** Past this, a client gets no packets until it has caught up. */
const MAX_BUFFERED_BYTES = 32 * 1024;

/** One client's seat. All that it does to the world is a command, applied at the next tick. */
export class Player {
  /** Its ship, from the tick after it has joined. */
  entity = null;
  peer = null;
  hasLeft = false;
  #world;
  #shown = new Set();

  constructor(world, net, pilot, link, reliable) {
    this.link = link;
    this.#world = world;
    world.commands.defer(() => {
      if (this.hasLeft) return;
      this.entity = world.commands.spawn(Ship, pilot).entity;
      this.peer = net.connect({ entity: this.entity, radius: VIEW_RADIUS, reliable });
    });
  }

  /** Decides what its next packet has. */
  prepare() {
    const { peer } = this;
    peer.paused = this.link.bufferedAmount > MAX_BUFFERED_BYTES;
    const seen = shipsInSight(this.#world, this.entity);
    for (const ship of this.#shown) if (!seen.has(ship)) peer.reset(ship);
    for (const ship of seen) if (!this.#shown.has(ship)) peer.show(ship);
    this.#shown = seen;
  }

  leave() {
    this.hasLeft = true;
    this.peer?.close();
    if (this.entity !== null) this.#world.commands.despawn(this.entity);
  }
}
