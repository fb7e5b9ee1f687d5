// A worker thread's end of a world's queue.
import { addon, natively } from "../native/addon.js";
import { expected, isRecord } from "../schema/check.js";
import type { Entity } from "../schema/entity.js";
import { EcsError, type EcsErrorCode } from "../schema/errors.js";
import { type Command, commandCalls } from "./command.js";
import { commandText } from "./text.js";
import { Ticket } from "./ticket.js";
import type { CommandPort, Commands } from "./types.js";

/** Replies are fetched rather than pushed, so the world never calls into a thread that may have ended. */
const POLL_MILLISECONDS = 2;

export const portOf = (number: number) =>
  ({ colonnadeCommandPort: number }) as unknown as CommandPort;

export const neverApplied = () =>
  new EcsError("WORLD_DISPOSED", "the world was disposed before this spawn was applied");

/** Gives commands to the world that `world.commands.port()` came from, in any thread of its process. */
export function connectCommands(port: CommandPort): Commands {
  const number = isRecord(port) && port.colonnadeCommandPort;
  if (typeof number !== "number" || number !== number >>> 0)
    throw expected("expected what world.commands.port() gave", port);
  const native = natively(() => new addon.CommandConnection(number));
  const tickets = new Map<number, Ticket>();
  let nextTicket = 0;
  let timer: ReturnType<typeof setInterval> | undefined;

  function poll() {
    const isOpen = native.isOpen();
    for (const { ticket, entity, refusal } of native.takeReplies()) {
      if (refusal)
        tickets.get(ticket)?.refuse(new EcsError(refusal[0] as EcsErrorCode, refusal[1]));
      else tickets.get(ticket)?.fulfil(entity as Entity);
      tickets.delete(ticket);
    }
    if (!isOpen) for (const ticket of tickets.values()) ticket.refuse(neverApplied());
    if (isOpen && tickets.size > 0) return;
    tickets.clear();
    clearInterval(timer);
    timer = undefined;
  }

  function send(command: Command, ticket?: number) {
    const text = commandText(command, false);
    natively(() =>
      native.send(text, ticket, command.op === "despawn" ? command.entity : undefined),
    );
  }

  return commandCalls(send, (command) => {
    const [number, ticket] = [nextTicket++ >>> 0, new Ticket()];
    send(command, number);
    tickets.set(number, ticket);
    timer ??= setInterval(poll, POLL_MILLISECONDS);
    return ticket.face;
  });
}
