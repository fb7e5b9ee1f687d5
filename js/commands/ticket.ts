import type { Entity } from "../schema/entity.js";
import type { SpawnTicket } from "./types.js";

export class Ticket {
  /** Whether anyone has asked for `done`, and so will hear of a refusal. */
  isWatched = false;
  #entity: Entity | null = null;
  #resolve!: (entity: Entity) => void;
  #reject!: (error: unknown) => void;
  readonly face: SpawnTicket;

  constructor() {
    const done = new Promise<Entity>((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    // A rejection that nobody awaits would end the process.
    done.catch(() => {});
    const ticket = this;
    this.face = {
      get entity() {
        return ticket.#entity;
      },
      get done() {
        ticket.isWatched = true;
        return done;
      },
    };
  }

  fulfil(entity: Entity): void {
    this.#entity = entity;
    this.#resolve(entity);
  }

  refuse(error: unknown): void {
    this.#reject(error);
  }
}
