import type { Entity } from "../entity.js";
import type { Phantom } from "../phantom.js";
import type { BundleLike, Carried, EventChannel, Pair, Patch, Schema } from "../types.js";
import type { Written } from "./entities.js";
import type { OfSingleton, Readable } from "./reader.js";
import type { DisableOptions } from "./schedule.js";

export interface SpawnTicket {
  /** `null` until the command has been applied. */
  readonly entity: Entity | null;
  /** Rejects if the spawn is refused or skipped, or the world is disposed first. */
  readonly done: Promise<Entity>;
}

/** Lets a worker thread give commands. Send it there like any other data. */
export interface CommandPort extends Phantom<{ kind: "command port" }> {}

/** Each is checked now, and applied at the start of the next tick. A full queue throws. */
export interface Commands {
  spawn(...bundles: BundleLike[]): SpawnTicket;
  /** Spawns in the space of that name. */
  spawnIn(space: string, ...bundles: BundleLike[]): SpawnTicket;
  /** Never refused, even by a full queue. */
  despawn(entity: Entity): void;
  add(entity: Entity, ...bundles: BundleLike[]): void;
  remove(entity: Entity, ...definitions: (Carried | Pair)[]): void;
  set<What extends Readable>(entity: Entity, what: What, value: Written<What>): void;
  set<What extends OfSingleton>(singleton: What, value: Written<What>): void;
  enable(entity: Entity, options?: DisableOptions): void;
  enable(entity: Entity): void;
  disable(entity: Entity, options?: DisableOptions): void;
  disable(entity: Entity): void;
  emit<S extends Schema>(event: EventChannel<S>, values?: Patch<NoInfer<S>>): void;
}

/**
 * `world.commands`.
 *
 * A command that is refused at its turn stops nothing: the tick runs, and the step then throws
 * `COMMAND_FAILED`, or the spawn's `done` rejects if that was asked for. What a system or an
 * observer gives waits for the next tick, and is in snapshots meanwhile.
 *
 * A restore or a rollback keeps the commands from outside, but skips those whose entity is then
 * dead, since its handle may go to another.
 */
export interface WorldCommands extends Commands {
  /** The commands that wait. */
  readonly pending: number;
  /** How many found their entity, their pair's target or the component to set gone. */
  readonly skipped: number;
  /** How many were refused when their turn came. */
  readonly failed: number;
  /** For `connectCommands` in a worker thread. */
  port(): CommandPort;
  /** Queues a callback. It can read the world, and the commands that it gives are applied at once. */
  defer(callback: () => void): void;
  /** Applies what waits now, without a tick. */
  flush(): void;
}
