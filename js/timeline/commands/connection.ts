// A worker thread's end of a world's queue.
import { addon, host, needsAddon } from "../../host/addon.js";
import type { CommandPort, Commands } from "../../schema/api/commands.js";
import type { Entity } from "../../schema/entity.js";
import { expected, isRecord } from "../../schema/errors/index.js";
import { type Command, commandCalls } from "./command.js";
import { Outcome } from "./outcome.js";
import { commandText } from "./text.js";
import { errorOf, neverApplied, ticketOf, unheardText } from "./ticket.js";

/** Replies are fetched rather than pushed, so the world never calls into a thread that may have ended. */
const POLL_MILLISECONDS = 2;

/** Each thread has a WebAssembly of its own, which numbers its ports by itself. */
const OWN = host === "wasm" ? { instance: Math.random() } : {};

export const portOf = (number: number) =>
  ({ colonnadeCommandPort: number, ...OWN }) as unknown as CommandPort;

/**
 * Gives commands to the world that `world.commands.port()` came from, in any thread of its process.
 *
 * Definitions travel by name, so the world must have met them. An object component's arguments must
 * be plain data. A worker stays alive while it has tickets out.
 */
export function connectCommands(port: CommandPort): Commands {
  const number = isRecord(port) && port.colonnadeCommandPort;
  if (typeof number !== "number" || number !== number >>> 0)
    throw expected("expected what world.commands.port() gave", port);
  if ((port as typeof OWN).instance !== OWN.instance)
    needsAddon("a port of another thread", "post a message to the world's thread");
  const native = new addon.CommandConnection(number);
  const tickets = new Map<number, Outcome<Entity>>();
  let nextTicket = 0;
  let timer: ReturnType<typeof setInterval> | undefined;

  function poll() {
    const isOpen = native.isOpen();
    let unheard: string[] | undefined;
    for (const { ticket, entity, refusal } of native.takeReplies()) {
      const outcome = tickets.get(ticket);
      tickets.delete(ticket);
      if (refusal) outcome?.refuse(errorOf(refusal));
      else outcome?.fulfil(entity as Entity);
      const wasSkipped = refusal?.[0] === "DEAD_ENTITY";
      if (refusal && !wasSkipped && !outcome?.isWatched) unheard ??= refusal;
    }
    if (unheard !== undefined) sendBack(unheard);
    if (!isOpen) for (const ticket of tickets.values()) ticket.refuse(neverApplied());
    if (isOpen && tickets.size > 0) return;
    tickets.clear();
    clearInterval(timer);
    timer = undefined;
  }

  /** So that the world's step throws it, as it does for a spawn of its own thread. */
  function sendBack(refusal: string[]) {
    try {
      native.send(unheardText(refusal), undefined, undefined);
    } catch {
      // The queue is full or gone, and a timer has nobody to throw to. `failed` has counted it.
    }
  }

  function send(command: Command, ticket?: number) {
    const text = commandText(command, false);
    native.send(text, ticket, command.op === "despawn" ? command.entity : undefined);
  }

  return commandCalls(send, (command) => {
    const [number, ticket] = [nextTicket++ >>> 0, new Outcome<Entity>()];
    send(command, number);
    tickets.set(number, ticket);
    timer ??= setInterval(poll, POLL_MILLISECONDS);
    return ticketOf(ticket);
  });
}
