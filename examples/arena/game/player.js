import { VIEW_RADIUS } from "../shared/rules.js";
import { Input } from "./definitions.js";
import { Ship } from "./lives.js";

/** Past this, a client gets no packets until it has caught up. */
const MAX_BUFFERED_BYTES = 32 * 1024;

/** One client's seat. All that it does to the world is a command, applied at the next tick. */
export class Player {
  /** Its ship, from the tick after it has joined. */
  entity = null;
  peer = null;
  hasLeft = false;
  #commands;
  #input;

  constructor(world, net, pilot, link) {
    this.link = link;
    this.#commands = world.commands;
    world.commands.defer(() => {
      if (this.hasLeft) return;
      this.entity = world.commands.spawn(Ship, pilot).entity;
      this.peer = net.connect({ entity: this.entity, radius: VIEW_RADIUS });
    });
  }

  /** Takes what `decodeInput` gives. However many arrive in a tick, they make one command. */
  steer(input) {
    const waiting = this.#input;
    // A click is kept, with its aim, although the button is up again before the tick.
    const isShotWaiting = waiting?.isFiring && !input.isFiring;
    this.#input = isShotWaiting ? { ...waiting, moveX: input.moveX, moveY: input.moveY } : input;
    if (waiting !== undefined) return;
    this.#commands.defer(() => {
      if (!this.hasLeft) this.#commands.set(this.entity, Input, this.#input);
      this.#input = undefined;
    });
  }

  applyBackpressure() {
    this.peer.paused = this.link.bufferedAmount > MAX_BUFFERED_BYTES;
  }

  leave() {
    this.hasLeft = true;
    this.peer?.close();
    if (this.entity !== null) this.#commands.despawn(this.entity);
  }
}
