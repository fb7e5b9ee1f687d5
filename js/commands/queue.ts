import { addon, natively } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { checkFunction } from "../schema/check.js";
import { SPACE } from "../schema/define.js";
import type { Entity } from "../schema/entity.js";
import { EcsError, isEcsError } from "../schema/errors.js";
import type { Liveness } from "../schema/fields/codec.js";
import { apply, namesTheDead, type SpawnIn } from "./apply.js";
import { type Command, commandCalls } from "./command.js";
import { neverApplied, portOf } from "./connection.js";
import { parseCommand } from "./text.js";
import { Ticket } from "./ticket.js";
import type { WorldCommands } from "./types.js";

/** One of the host's own, for which the native queue only keeps a place. */
interface Entry {
  readonly command: Command | (() => void);
  readonly ticket?: Ticket;
  /** Whether the simulation gave it to itself, so that a restore takes it back. */
  isOwn?: boolean;
}

export interface QueueHost {
  /** Whether a tick is under way. */
  isTicking(): boolean;
  /** What a recording would log for a command. It throws if that cannot be done. */
  textToLog(command: Command): string | undefined;
  log(text: string): void;
  /** Refuses direct writes, or allows them, if the world is being recorded. */
  seal(isSealed: boolean): void;
  flush(): void;
  readonly spawnIn: SpawnIn;
}

const skippedSpawn = () =>
  new EcsError(
    "DEAD_ENTITY",
    "the spawn was skipped: a pair's target has died, or a restore undid it",
  );
const messageOf = (thrown: unknown) => String((thrown as Error | undefined)?.message ?? thrown);

/** A world's end of its command queue. */
export class CommandQueue {
  readonly face: WorldCommands;
  /** A log has the commands that systems gave, so while one is replayed they are not taken again. */
  isReplaying = false;
  readonly #native: InstanceType<typeof addon.CommandQueue>;
  #entries: Entry[] = [];
  #hasPort = false;
  /** Whether a deferred callback is running, and not an observer that it has set off. */
  #isInCallback = false;
  #skipped = 0;
  #failed = 0;
  #error: EcsError | undefined;
  /** How many commands were waiting at the last restore, and what was alive after it. */
  #earlier: { count: number; world: Liveness } | undefined;

  constructor(
    private readonly storage: Storage,
    limit: number,
    private readonly host: QueueHost,
  ) {
    const native = new addon.CommandQueue(limit);
    const queue = this;
    this.#native = native;
    this.face = Object.freeze({
      ...commandCalls(
        (command) => this.#give({ command }),
        (command) => {
          const ticket = new Ticket();
          this.#give({ command, ticket });
          return ticket.face;
        },
      ),
      get pending() {
        return natively(() => native.size());
      },
      get skipped() {
        return queue.#skipped;
      },
      get failed() {
        return queue.#failed;
      },
      port: () => {
        this.#hasPort = true;
        return portOf(natively(() => native.port()));
      },
      defer: (callback: () => void) => {
        checkFunction(callback, "the argument of defer");
        this.#give({ command: callback });
      },
      flush: () => host.flush(),
    });
  }

  /** Applies all that waits. What is given meanwhile waits for the next call. */
  drain(): void {
    if (this.isReplaying) return;
    if (this.#entries.length > 0 || (this.#hasPort && this.#native.size() > 0)) this.#drainAll();
  }

  /** The first refusal since the last call that nobody else has heard of. */
  takeError(): EcsError | undefined {
    const error = this.#error;
    this.#error = undefined;
    return error;
  }

  /** Applies one command now, and throws if it is refused. What observers throw is kept for later. */
  run(command: Command): Entity | null {
    const { applier } = this.storage;
    const [text, wasInCallback] = [this.host.textToLog(command), this.#isInCallback];
    let [hasChanged, applied]: [boolean, Entity | null] = [false, null];
    applier.onWritten = (entity, bundles) => {
      hasChanged = true;
      // A space's first spawn is preceded by that of its hidden entity.
      if (bundles[0]?.components[0] !== SPACE && (bundles.length > 0 || !command.space))
        applied ??= entity;
    };
    this.host.seal(false);
    this.#isInCallback = false;
    try {
      applied = apply(this.storage, command, this.host.spawnIn);
      hasChanged = applied !== null;
      this.#skipped += Number(!hasChanged);
    } catch (thrown) {
      if (applied === null) throw thrown;
      this.#error ??= thrown as EcsError;
    } finally {
      applier.onWritten = undefined;
      this.#isInCallback = wasInCallback;
      this.host.seal(true);
      if (hasChanged && text !== undefined) this.host.log(text);
    }
    return applied;
  }

  /** What waits was given in another timeline, whose handles may go to other entities in this one. */
  restored(): void {
    const count = this.#native.size();
    this.#earlier = count > 0 ? { count, world: this.storage.entities.frozen() } : undefined;
  }

  dispose(): void {
    for (const { ticket } of this.#entries.splice(0)) ticket?.refuse(neverApplied());
    this.#native.dispose();
  }

  #give(entry: Entry): void {
    const { command, ticket } = entry;
    const { components, mirror, walks } = this.storage;
    const isCallback = typeof command === "function";
    mirror.checkOpen();
    if (!isCallback) components.resolve(command.bundles);
    if (this.isReplaying) {
      ticket?.refuse(new EcsError("NOT_ALLOWED_NOW", "a replay takes its commands from the log"));
    } else if (this.#isInCallback) {
      walks.defer(() => this.#runEntry(entry));
    } else {
      const despawned = !isCallback && command.op === "despawn" ? command.entity : undefined;
      if (!isCallback && command.bundles.some(({ extras }) => extras.length > 0))
        this.host.textToLog(command);
      entry.isOwn = this.host.isTicking();
      if (natively(() => this.#native.holdPlace(despawned))) this.#entries.push(entry);
    }
  }

  #drainAll(): void {
    const texts = natively(() => this.#native.take());
    const [entries, earlier] = [this.#entries.values(), this.#earlier];
    [this.#entries, this.#earlier] = [[], undefined];
    texts.forEach((text, place) => {
      const restored = earlier && place < earlier.count ? earlier.world : undefined;
      if (text === "") this.#runQueued(entries.next().value as Entry, restored);
      else this.#runText(text, place, restored);
    });
  }

  /** `restored` is the world as a restore left it, if there has been one since the command was given. */
  #runQueued(entry: Entry, restored?: Liveness): void {
    const { command, isOwn, ticket } = entry;
    try {
      if (
        restored &&
        (isOwn || (typeof command !== "function" && namesTheDead(command, restored)))
      ) {
        this.#skipped++;
        ticket?.refuse(skippedSpawn());
      } else this.#runEntry(entry);
    } catch (thrown) {
      this.#fail(thrown, ticket?.isWatched);
    }
  }

  #runEntry({ command, ticket }: Entry): void {
    if (typeof command === "function") {
      this.#runCallback(command);
      return;
    }
    try {
      const entity = this.run(command);
      if (entity === null) ticket?.refuse(skippedSpawn());
      else ticket?.fulfil(entity);
    } catch (thrown) {
      ticket?.refuse(thrown);
      throw thrown;
    }
  }

  #runCallback(callback: () => void): void {
    const wasInCallback = this.#isInCallback;
    this.#isInCallback = true;
    try {
      callback();
    } finally {
      this.#isInCallback = wasInCallback;
    }
  }

  #runText(text: string, place: number, restored?: Liveness): void {
    const refuse = (error: unknown) =>
      this.#native.reply(place, 0, [
        isEcsError(error) ? error.code : "COMMAND_FAILED",
        messageOf(error),
      ]);
    try {
      const command = parseCommand(this.storage, text);
      const isStale = restored !== undefined && namesTheDead(command, restored);
      const entity = isStale ? null : this.run(command);
      this.#skipped += Number(isStale);
      if (command.op !== "spawn") return;
      if (entity === null) refuse(skippedSpawn());
      else this.#native.reply(place, entity);
    } catch (thrown) {
      this.#fail(thrown, refuse(thrown));
    }
  }

  #fail(cause: unknown, isHeardOf = false): void {
    this.#failed++;
    if (isHeardOf) return;
    const message = `a command was refused, and all else went on: ${messageOf(cause)}`;
    this.#error ??= new EcsError("COMMAND_FAILED", message, { cause });
  }
}
