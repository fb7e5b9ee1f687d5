import type { Entity } from "../schema/entity.js";
import type { SpawnTicket } from "./types.js";

export class Ticket {
  #entity: Entity | null = null;
  #refusal: { error: unknown } | undefined;
  /** Made on demand: a settled promise holds memory until a loop of steps yields. */
  #done: Promise<Entity> | undefined;
  #resolve: ((entity: Entity) => void) | undefined;
  #reject: ((error: unknown) => void) | undefined;
  readonly face: SpawnTicket;

  constructor() {
    const ticket = this;
    this.face = {
      get entity() {
        return ticket.#entity;
      },
      get done() {
        ticket.#done ??= ticket.#promise();
        return ticket.#done;
      },
    };
  }

  /** Whether anyone has asked for `done`, and so will hear of a refusal. */
  get isWatched(): boolean {
    return this.#done !== undefined;
  }

  fulfil(entity: Entity): void {
    this.#entity = entity;
    this.#resolve?.(entity);
  }

  refuse(error: unknown): void {
    this.#refusal ??= { error };
    this.#reject?.(error);
  }

  #promise(): Promise<Entity> {
    const done = new Promise<Entity>((resolve, reject) => {
      if (this.#entity !== null) resolve(this.#entity);
      else if (this.#refusal !== undefined) reject(this.#refusal.error);
      this.#resolve = resolve;
      this.#reject = reject;
    });
    // A rejection that nobody awaits would end the process.
    done.catch(() => {});
    return done;
  }
}
