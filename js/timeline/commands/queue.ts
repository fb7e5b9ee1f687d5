// The host's commands only hold a place in the native queue. They stay in JavaScript as bundles,
// objects included. Those of workers travel as text, by name, since each thread numbers its
// definitions itself. Workers fetch their replies, so the world never calls into a thread that may
// have ended.
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon } from "../../host/addon.js";
import type { WorldCommands } from "../../schema/api/commands.js";
import type { Entity } from "../../schema/entity.js";
import { NOBODY } from "../../schema/entity.js";
import { checkFunction, EcsError, isEcsError, suppressing } from "../../schema/errors/index.js";
import { apply, namesTheDead, type SpawnIn, withoutDeadReferences } from "./apply.js";
import { type Command, commandCalls } from "./command.js";
import { portOf } from "./connection.js";
import type { Entry, Origin } from "./entry.js";
import { commandFailed, Outcome } from "./outcome.js";
import { checkLoggable, commandText, parseCommand } from "./text.js";
import {
  type Giver,
  neverApplied,
  RemoteGiver,
  skippedSpawn,
  ticketOf,
  unheardIn,
} from "./ticket.js";

/** A worker's command is text. */
type Queued = Omit<Entry, "command"> & { readonly command: Entry["command"] | string };

export interface QueueHost {
  /** Who is giving a command now. */
  origin(): Origin;
  isRecording(): boolean;
  log(text: string): void;
  /** Refuses direct writes, or allows them, if the world is being recorded. */
  seal(isSealed: boolean): void;
  flush(): void;
  readonly spawnIn: SpawnIn;
}

/** A world's end of its command queue. */
export class CommandQueue {
  readonly face: WorldCommands;
  /** A log has the commands that systems gave, so while one is replayed they are not taken again. */
  isReplaying = false;
  readonly #native: InstanceType<typeof addon.CommandQueue>;
  /** This thread's, for which the native queue only keeps a place. */
  #entries: Entry[] = [];
  /** Those that a restore has brought, and then those that it has kept. They come first. */
  #restored: Entry[] = [];
  #kept: Queued[] = [];
  #hasPort = false;
  /** Whether a deferred callback is running, and not an observer that it has set off. */
  #isInCallback = false;
  #skipped = 0;
  #failed = 0;
  #error: Error | undefined;

  constructor(
    private readonly storage: TrackedStorage,
    limit: number,
    private readonly host: QueueHost,
  ) {
    const native = new addon.CommandQueue(limit);
    const queue = this;
    this.#native = native;
    this.face = Object.freeze({
      ...commandCalls(
        (command) => this.#give(command),
        (command) => {
          const giver = new Outcome<Entity>();
          this.#give(command, giver);
          return ticketOf(giver);
        },
      ),
      get pending() {
        return native.size() + queue.#restored.length + queue.#kept.length;
      },
      get skipped() {
        return queue.#skipped;
      },
      get failed() {
        return queue.#failed;
      },
      port: () => {
        this.#hasPort = true;
        return portOf(native.port());
      },
      defer: (callback: () => void) => {
        checkFunction(callback, "the argument of defer");
        this.#give(callback);
      },
      flush: () => host.flush(),
    });
  }

  /** Whether a command that is given now would be applied at once. */
  get appliesAtOnce(): boolean {
    return this.#isInCallback && !this.storage.commandBuffer.isIterating;
  }

  /** Applies all that waits. What is given meanwhile waits for the next call. */
  drain(): void {
    if (this.isReplaying) return;
    const held = this.#entries.length + this.#restored.length + this.#kept.length;
    if (held === 0 && !(this.#hasPort && this.#native.size() > 0)) return;
    for (const entry of this.#takeAll()) this.#runQueued(entry);
  }

  /** The refusals since the last call that nobody else has heard of. */
  takeError(): Error | undefined {
    const error = this.#error;
    this.#error = undefined;
    return error;
  }

  /** Applies one command now, and throws if it is refused. What observers throw is kept for later. */
  run(command: Command): Entity | null {
    const { applier } = this.storage;
    const text = this.host.isRecording() ? commandText(command, true) : undefined;
    const [{ writes }, wasInCallback] = [applier, this.#isInCallback];
    let applied: Entity | null = null;
    this.host.seal(false);
    this.#isInCallback = false;
    try {
      applied = apply(this.storage, command, this.host.spawnIn);
      this.#skipped += Number(applied === null);
    } catch (thrown) {
      // What observers throw is no refusal.
      applied = command.op === "compare" ? NOBODY : applier.changedDespite(thrown);
      if (applied === null) throw thrown;
      this.#keep(thrown);
    } finally {
      this.#isInCallback = wasInCallback;
      this.host.seal(true);
      // One that is refused halfway may have used up a handle, which a replay must do too.
      const hasChanged = applied !== null || applier.writes !== writes;
      if (hasChanged && text !== undefined) this.host.log(text);
    }
    return applied;
  }

  /** What waits, of that which systems and observers gave. */
  get own(): readonly Entry[] {
    if (this.#entries.length + this.#kept.length === 0) return this.#restored;
    const own = this.#kept.concat(this.#entries).filter(({ origin }) => origin !== "outside");
    return this.#restored.concat(own as Entry[]);
  }

  /**
   * Puts the commands of a restored state in place of the simulation's. The others were given in
   * another timeline, whose handles may go to other entities in this one.
   */
  restore(entries: readonly Entry[]): void {
    const returning = new Set<Queued>(entries.map((entry) => entry.copyOf ?? entry));
    for (const entry of this.#takeAll()) {
      if (returning.has(entry.copyOf ?? entry)) continue;
      const kept = entry.origin === "simulation" ? undefined : this.#carriedOver(entry);
      if (kept) this.#kept.push(kept);
      else this.#skip(entry);
    }
    this.#hold([...entries]);
  }

  /** In a replay, for when the recorded world applied its queue: the log has what came of that. */
  forgetOwn(): void {
    this.#hold([]);
  }

  dispose(): void {
    for (const entries of [this.#restored, this.#kept, this.#entries])
      for (const { giver } of entries.splice(0)) giver?.refuse(neverApplied());
    this.#native.dispose();
  }

  #give(command: Entry["command"], giver?: Giver): void {
    const { components, mirror, commandBuffer } = this.storage;
    const isCallback = typeof command === "function";
    mirror.checkOpen();
    if (!isCallback) components.resolve(command.bundles);
    const entry = { command, giver, origin: this.host.origin() };
    if (commandBuffer.reactions?.isMuted) {
      giver?.refuse(
        new EcsError("NOT_ALLOWED_NOW", "the observers of an undo cannot give commands"),
      );
    } else if (this.isReplaying) {
      giver?.refuse(new EcsError("NOT_ALLOWED_NOW", "a replay takes its commands from the log"));
      if (entry.origin !== "outside") this.#restored.push({ ...entry, giver: undefined });
    } else if (this.#isInCallback) {
      commandBuffer.defer(() => this.#runEntry(entry));
    } else {
      const despawned = !isCallback && command.op === "despawn" ? command.entity : undefined;
      if (!isCallback && this.host.isRecording()) checkLoggable(command);
      if (this.#native.holdPlace(despawned)) this.#entries.push(entry);
    }
  }

  #hold(restored: Entry[]): void {
    this.#restored = restored;
    this.#native.setHeld(restored.length + this.#kept.length);
  }

  #takeAll(): Queued[] {
    const [first, texts] = this.#native.take();
    const [all, entries] = [[...this.#restored, ...this.#kept], this.#entries.values()];
    [this.#restored, this.#kept, this.#entries] = [[], [], []];
    texts.forEach((command, at) => {
      const giver = command === "" ? undefined : new RemoteGiver(this.#native, (first + at) >>> 0);
      all.push(giver ? { command, giver, origin: "outside" } : (entries.next().value as Entry));
    });
    return all;
  }

  #parsed({ command }: Queued): Entry["command"] {
    return typeof command === "string" ? parseCommand(this.storage, command) : command;
  }

  /** What is left of it in the restored world. Text that is no command is refused at its turn. */
  #carriedOver(entry: Queued): Queued | undefined {
    const { entities } = this.storage;
    try {
      const command = this.storage.frozen(() => this.#parsed(entry));
      if (typeof command === "function") return entry;
      if (namesTheDead(command, entities)) return undefined;
      return { ...entry, command: withoutDeadReferences(command, entities) };
    } catch {
      return entry;
    }
  }

  #skip({ giver }: Queued): void {
    this.#skipped++;
    giver?.refuse(skippedSpawn());
  }

  #runQueued(entry: Queued): void {
    const unheard = typeof entry.command === "string" ? unheardIn(entry.command) : undefined;
    try {
      if (unheard !== undefined) this.#report("a command was refused", unheard);
      else this.#runEntry(entry);
    } catch (thrown) {
      // A callback may have said itself what failed, or have met only an observer's error.
      const isOfObserver = isEcsError(thrown, "OBSERVER_FAILED");
      if (!isOfObserver) this.#failed++;
      if (entry.giver?.isWatched) return;
      if (isOfObserver || isEcsError(thrown, "COMMAND_FAILED")) this.#keep(thrown);
      else if (typeof entry.command === "function")
        this.#report("a deferred callback threw", thrown);
      else this.#report("a command was refused", thrown);
    }
  }

  #runEntry(entry: Queued): void {
    const { giver } = entry;
    try {
      const command = this.#parsed(entry);
      let entity: Entity | null = null;
      if (typeof command === "function") this.#runCallback(command);
      else entity = this.run(command);
      if (entity === null) giver?.refuse(skippedSpawn());
      else giver?.fulfil(entity);
    } catch (thrown) {
      giver?.refuse(thrown);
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

  #report(what: string, cause: unknown): void {
    this.#keep(commandFailed(what, cause));
  }

  #keep(thrown: unknown): void {
    this.#error = suppressing(this.#error, thrown as Error);
  }
}
