// How whoever gave a spawn hears of it, on the world's thread or on another.
import type { addon } from "../../host/addon.js";
import type { SpawnTicket } from "../../schema/api/commands.js";
import type { Entity } from "../../schema/entity.js";
import { EcsError, type EcsErrorCode, isEcsError } from "../../schema/errors/index.js";
import { messageOf, type Outcome } from "./outcome.js";

export type Giver = Pick<Outcome<Entity>, "fulfil" | "refuse" | "isWatched">;

export const ticketOf = (outcome: Outcome<Entity>): SpawnTicket => ({
  get entity() {
    return outcome.result ?? null;
  },
  get done() {
    return outcome.done;
  },
});

export const skippedSpawn = () =>
  new EcsError(
    "DEAD_ENTITY",
    "the spawn was skipped: a pair's target has died, or a restore undid it",
  );

export const neverApplied = () =>
  new EcsError("WORLD_DISPOSED", "the world was disposed before this spawn was applied");

/** An error crosses between threads as its code and its message. */
export const errorOf = ([code, message]: string[]) => new EcsError(code as EcsErrorCode, message);

/** The thread that gave the command at this place in the queue. */
export class RemoteGiver implements Giver {
  /** Whether it has been sent a refusal. It sends that back if nobody has asked for `done`. */
  isWatched = false;

  constructor(
    private readonly native: InstanceType<typeof addon.CommandQueue>,
    private readonly place: number,
  ) {}

  fulfil(entity: Entity): void {
    this.native.reply(this.place, entity);
  }

  refuse(error: unknown): void {
    const code = isEcsError(error) ? error.code : "COMMAND_FAILED";
    this.isWatched = this.native.reply(this.place, 0, [code, messageOf(error)]);
  }
}

/** No command's text begins so. */
const UNHEARD = "!";

/** What a thread puts in the queue to send a refusal back. */
export const unheardText = (refusal: string[]) => UNHEARD + JSON.stringify(refusal);

export const unheardIn = (text: string) =>
  text.startsWith(UNHEARD) ? errorOf(JSON.parse(text.slice(UNHEARD.length))) : undefined;
