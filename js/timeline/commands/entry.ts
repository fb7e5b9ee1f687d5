import type { Command } from "./command.js";
import type { Giver } from "./ticket.js";

/**
 * Who gave a command. What the `simulation` gives is state like any other. A system of a `frame`, or
 * one that is run by hand, does not run again after a restore, which therefore keeps its commands too.
 */
export type Origin = "outside" | "frame" | "simulation";

/** A command in the queue of the world's own thread. */
export interface Entry {
  readonly command: Command | (() => void);
  readonly origin: Origin;
  readonly giver?: Giver;
  /** The one that was given, if a restore has made this anew. */
  readonly copyOf?: Entry;
}
